/** What a cluster or a snapshot holds, with a checksum of each document. */
import { createHash } from 'node:crypto';
import { isEqual, omitBy, pickBy, sumBy, union } from 'es-toolkit';
import type { Cluster } from '../../harness/cluster.ts';

interface Index {
  /** The checksum of each source, by id. */
  documents: Record<string, string>;
  aliases: Record<string, object>;
  settings: object;
}

export interface Contents {
  indices: Record<string, Index>;
  /** The backing indices of each. */
  streams: Record<string, string[]>;
}

const TEMPORARY = /operator-(restore|verify)-/;

export const checksumOf = (source: object) => createHash('sha256').update(JSON.stringify(source)).digest('hex');

export const documentsIn = (indices: Index[]) => sumBy(indices, ({ documents }) => Object.keys(documents).length);

const readMetadata = async (cluster: Cluster) => (await cluster.call('GET', '/_cluster/state/metadata')).metadata;

const settingsOf = ({ settings: { index } }) => ({
  shards: index.number_of_shards,
  replicas: index.number_of_replicas,
  hidden: index.hidden === 'true',
  blocks: Object.keys(pickBy(index.blocks ?? {}, (value) => value === 'true')),
});

/** All but the operator's temporary indices. It rejects unless every shard answers. */
export async function readContents(cluster: Cluster): Promise<Contents> {
  const metadata = await readMetadata(cluster);
  const names = Object.keys(metadata.indices).filter((name) => !TEMPORARY.test(name));
  const aliases = await cluster.call('GET', '/_alias');
  const contents: Contents = { indices: {}, streams: {} };
  for (const name of names) {
    const settings = settingsOf(metadata.indices[name]);
    contents.indices[name] = { documents: {}, aliases: aliases[name]?.aliases ?? {}, settings };
  }
  for (const { name, indices } of (await cluster.call('GET', '/_data_stream')).data_streams) {
    if (!TEMPORARY.test(name)) contents.streams[name] = indices.map(({ index_name }) => index_name);
  }
  if (names.length === 0) return contents;

  const refreshed = await cluster.call('POST', `/${names}/_refresh`);
  const found = await cluster.call('GET', `/${names}/_search?size=10000&allow_partial_search_results=false`);
  for (const { _shards } of [refreshed, found]) {
    if (_shards.successful < _shards.total) throw new Error(`Not every shard answers: ${JSON.stringify(_shards)}`);
  }
  for (const { _index, _id, _source } of found.hits.hits) contents.indices[_index].documents[_id] = checksumOf(_source);
  return contents;
}

/** Blocks are not among these, but among the settings in `Contents`. */
export async function readLeftovers(cluster: Cluster) {
  const { persistent, transient } = await cluster.call('GET', '/_cluster/settings?flat_settings');
  return [
    ...Object.keys((await readMetadata(cluster)).indices).filter((name) => TEMPORARY.test(name)),
    ...Object.keys({ ...persistent, ...transient }).filter((key) => key === 'action.auto_create_index'),
  ];
}

/** What `live` becomes when these indices and data streams of a snapshot are restored, with a prefix or without. */
export function afterRestore(live: Contents, snapshot: Contents, sources: string[], prefix = '') {
  const after = structuredClone(live);
  const renamed = (name: string) => name.replace(/^(\.ds-)?/, `$1${prefix}`);
  const restored: Index[] = [];
  const put = (name: string, aliases = {}) => {
    after.indices[renamed(name)] = { ...structuredClone(snapshot.indices[name]), aliases };
    restored.push(snapshot.indices[name]);
  };
  const isInUse = (alias: string) => Object.values(live.indices).some(({ aliases }) => alias in aliases);

  for (const name of sources) {
    const backing = snapshot.streams[name];
    if (backing) {
      for (const old of live.streams[renamed(name)] ?? []) delete after.indices[old];
      for (const index of backing) put(index);
      after.streams[renamed(name)] = backing.map(renamed);
    } else {
      const returning = prefix ? {} : omitBy(snapshot.indices[name].aliases, (_, alias) => isInUse(alias));
      put(name, { ...returning, ...live.indices[renamed(name)]?.aliases });
    }
  }
  return { after, figures: { indices: restored.length, documents: documentsIn(restored) } };
}

const keysOfBoth = (one: object, other: object) => union(Object.keys(one), Object.keys(other));

const unlike = (what: string, expected: unknown, actual: unknown) =>
  isEqual(expected, actual) ? [] : [`${what}: expected ${JSON.stringify(expected)}, found ${JSON.stringify(actual)}`];

function differencesInIndex(name: string, expected?: Index, actual?: Index) {
  if (!expected || !actual) return [`index ${name} ${actual ? 'should not exist' : 'is missing'}`];
  const [wanted, found] = [expected.documents, actual.documents];
  const wrong = keysOfBoth(wanted, found).filter((id) => wanted[id] !== found[id]);
  const byFault = Object.groupBy(wrong, (id) => (!found[id] ? 'missing' : !wanted[id] ? 'extra' : 'changed'));
  return [
    ...Object.entries(byFault).map(
      ([fault, ids]) => `index ${name} has ${ids.length} ${fault} documents, such as ${ids.slice(0, 5).join(', ')}`,
    ),
    ...unlike(`the aliases of ${name}`, expected.aliases, actual.aliases),
    ...unlike(`the settings of ${name}`, expected.settings, actual.settings),
  ];
}

export const differences = (expected: Contents, actual: Contents) => [
  ...keysOfBoth(expected.indices, actual.indices).flatMap((name) =>
    differencesInIndex(name, expected.indices[name], actual.indices[name]),
  ),
  ...unlike('the data streams', expected.streams, actual.streams),
];
