/** What the cluster's users do between two requests. Each function may be repeated after an error. */
import { randomBytes } from 'node:crypto';
import { range } from 'es-toolkit';
import { eventually } from '../../harness/wait.ts';
import type { Run } from './run.ts';

export const INDICES = ['orders-a', 'orders-b', 'users'];
export const STREAM = 'events';
/** Of the indices and data streams that are restored under another name. */
export const COPY = 'copy-';

/**
 * How many ids an index always has, and how many more come and go. No snapshot then holds far less than an earlier
 * one, for which retention and `_latest` would rightly prefer the earlier.
 */
const [ALWAYS, SOMETIMES] = [20, 12];
const mappings = { dynamic: false };

/** No compression shrinks it, so that copying takes a known time. */
export const newDocument = () => ({
  '@timestamp': new Date().toISOString(),
  noise: randomBytes(1500).toString('base64'),
});

/** On two nodes, some indices survive the loss of one and some do not. */
const settingsOf = ({ nodes }: Run, name: string) => ({
  number_of_shards: name === 'users' || name === STREAM ? 1 : 2,
  number_of_replicas: name === 'orders-a' || name === STREAM ? nodes - 1 : 0,
});

/** A Service may refuse connections for a moment after a node has returned. */
export const repeated = (what: string, action: () => Promise<unknown>) =>
  eventually(what, () => action().then(() => true));

const exists = async ({ cluster }: Run, path: string) => (await cluster.request('GET', path)).status === 200;

/** A restore that fails does not bring back what was deleted for it. */
async function createMissing(run: Run) {
  const { cluster } = run;
  for (const name of INDICES) {
    if (await exists(run, `/${name}`)) continue;
    const aliases = name === 'users' ? { people: { filter: { match_all: {} } } } : {};
    await cluster.call('PUT', `/${name}`, { settings: settingsOf(run, name), mappings, aliases });
  }
  if (await exists(run, `/_data_stream/${STREAM}`)) return;
  const template = { settings: settingsOf(run, STREAM), mappings };
  await cluster.call('PUT', `/_index_template/${STREAM}`, {
    index_patterns: [STREAM, COPY + STREAM],
    data_stream: {},
    template,
  });
  await cluster.call('PUT', `/_data_stream/${STREAM}`);
}

async function moveAlias(run: Run) {
  const holders = await run.cluster.request('GET', '/_alias/orders');
  const isSet = holders.status === 200;
  if (isSet && run.random.chance(0.6)) return;
  const [from, to] = isSet && 'orders-a' in holders.body ? ['orders-a', 'orders-b'] : ['orders-b', 'orders-a'];
  const add = { add: { index: to, alias: 'orders', is_write_index: true } };
  await run.cluster.call('POST', '/_aliases', {
    actions: isSet ? [{ remove: { index: from, alias: 'orders' } }, add] : [add],
  });
}

async function bulk({ cluster }: Run, lines: object[]) {
  const { items } = await cluster.call('POST', '/_bulk', lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
  const refused = items.flatMap(Object.values).find(({ error }) => error);
  if (refused) throw new Error(`A write was refused: ${JSON.stringify(refused)}`);
}

/** The generation that each cluster's data stream has reached. It rolls over up to that again after a restore. */
const generations = new Map<Run, number>();

/** Two backing indices stay, so that the data does not grow. */
async function writeStream(run: Run) {
  const { cluster, random } = run;
  const wanted = (generations.get(run) ?? 2) + Number(random.chance(0.25));
  generations.set(run, wanted);
  for (;;) {
    const [{ indices, generation }] = (await cluster.call('GET', `/_data_stream/${STREAM}`)).data_streams;
    const names = indices.map(({ index_name }) => index_name);
    await remove(run, names.slice(0, -2));
    const replace = (_id: string) => [
      { delete: { _index: names.at(-1), _id } },
      { create: { _index: STREAM, _id } },
      newDocument(),
    ];
    await bulk(run, range(ALWAYS).map(String).flatMap(replace));
    if (generation >= wanted) return;
    await cluster.call('POST', `/${STREAM}/_rollover`);
  }
}

/** Every index changes, so that no two snapshots are alike and none is like the live data. */
export async function write(run: Run, { merge = run.random.chance(0.3) } = {}) {
  const { cluster, random } = run;
  await createMissing(run);
  await moveAlias(run);
  await writeStream(run);
  const some = (count: number) => range(count).map(() => ALWAYS + random.below(SOMETIMES));
  const changes = (_index: string) => [
    ...some(4).map((id) => ({ delete: { _index, _id: String(id) } })),
    ...[...range(ALWAYS), ...some(6)].flatMap((id) => [{ index: { _index, _id: String(id) } }, newDocument()]),
  ];
  await bulk(run, INDICES.flatMap(changes));
  // The live indices then share no file with any snapshot.
  if (merge) await cluster.call('POST', `/${INDICES}/_forcemerge?max_num_segments=1`);
}

export async function remove({ cluster }: Run, names: string[]) {
  for (const name of names) {
    const path = name.endsWith(STREAM) ? `/_data_stream/${name}` : `/${name}`;
    const { status, text } = await cluster.request('DELETE', path);
    if (status !== 200 && status !== 404) throw new Error(`DELETE ${path}: ${status} ${text}`);
  }
}
