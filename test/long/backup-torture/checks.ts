/** What must hold once a request has ended. */
import { eventually } from '../../harness/wait.ts';
import { afterRestore, type Contents, differences, readContents, readLeftovers } from './contents.ts';
import { REPOSITORY, type Run } from './run.ts';
import { COPY, INDICES, remove, repeated, STREAM } from './workload.ts';

export const EVERYTHING = [...INDICES, STREAM];

const health = ({ cluster }: Run) => cluster.call('GET', '/_cluster/health', undefined, { timeoutMs: 3000 });

const allNodes = (run: Run) =>
  eventually('every node to return', async () => (await health(run)).number_of_nodes === run.nodes, { seconds: 150 });

/** Waits for the nodes, and then for every copy of every shard. */
export async function readWhole(run: Run) {
  const { cluster } = run;
  await allNodes(run);
  return eventually('the data to be readable', async () => {
    if ((await health(run)).status === 'green') return readContents(cluster);
    const away = (await cluster.shards()).filter(({ state }) => state !== 'STARTED');
    const names = away.map(({ index, shard, prirep, state }) => `${index}/${shard}/${prirep} is ${state}`);
    throw new Error(`The cluster is not green: ${names.join(', ')}.`);
  });
}

export function expectSame(what: string, expected: Contents, actual: Contents) {
  const found = differences(expected, actual);
  if (found.length > 0) throw new Error(`${what}:\n- ${found.join('\n- ')}`);
}

export async function expectCleanedUp(run: Run) {
  const { cluster } = run;
  await allNodes(run);
  await eventually('the operator to clean up', async () => {
    const left = await readLeftovers(cluster);
    if (left.length > 0) throw new Error(`It has left ${left.join(', ')}.`);
    return true;
  });
  await cluster.ready({ seconds: 120, patient: true });
}

export const removeCopies = (run: Run) =>
  remove(
    run,
    EVERYTHING.map((name) => COPY + name),
  );

/** Through OpenSearch alone, so that the operator is not the judge of its own snapshots. */
export async function expectRestorable(run: Run, live: Contents, snapshot: string, held: Contents) {
  await eventually(`OpenSearch to restore ${snapshot}`, async () => {
    await removeCopies(run);
    return run.cluster.call('POST', `/_snapshot/${REPOSITORY}/${snapshot}/_restore?wait_for_completion=true`, {
      indices: EVERYTHING,
      include_aliases: false,
      rename_pattern: '(.+)',
      rename_replacement: `${COPY}$1`,
    });
  });
  const { after } = afterRestore(live, held, EVERYTHING, COPY);
  expectSame(`The last good snapshot, ${snapshot}, does not hold what it should`, after, await readWhole(run));
  await repeated('the copies to go', () => removeCopies(run));
}
