/** The checks for blocks and allocation settings that nobody has declared. */
import { compact, partition, uniq } from 'es-toolkit';
import { CLUSTER_BLOCKS, isSet } from '../contracts/cluster-state.ts';
import { ALLOCATION } from '../safety/converge.ts';
import { type Check, indexNames, isUserIndex, nothingFound } from './check.ts';
import { CREATE_INDEX_BLOCK } from './intended.ts';
import { FLOOD_BLOCK, type IndexBlock, type Snapshot } from './snapshot.ts';

/** The reason of a `WritesBlocked` finding that leaves the cluster ready. */
export const SOME_WRITES_BLOCKED = 'SomeWritesBlocked';

/** Returns the value that is in force and its layer, unless it comes from `clusterSettings`. */
function undeclared({ settings, intended }: Snapshot, key: string) {
  const layer = (['transient', 'persistent'] as const).find((one) => typeof settings?.[one][key] === 'string');
  if (!layer || (layer === 'persistent' && intended.settings.includes(key))) return undefined;
  return { key, layer, value: String(settings?.[layer][key]).toLowerCase() };
}

const reset = ({ key, layer }: { key: string; layer: string }) =>
  `PUT _cluster/settings {"${layer}": {"${key}": null}}`;

const namesIn = (blocks: IndexBlock[]) => indexNames(uniq(blocks.map(({ index }) => index)));

/** OpenSearch watches the disks only while it enforces the watermarks. */
const floodRemedy = ({ watermarks }: Snapshot) =>
  watermarks?.enforced === false
    ? `It does not lift the block while cluster.routing.allocation.disk.threshold_enabled is false. Make room, and send PUT <index>/_settings {"${FLOOD_BLOCK}": null}.`
    : 'Raise diskSize, add nodes or delete indices: it lifts the block once the disk is below the high watermark.';

export const writesBlocked: Check = (snapshot, standing) => {
  const { settings, blocks } = snapshot;
  if (!settings || !blocks) return 'unknown';
  const inForce = (keys: string[]) => keys.map((key) => undeclared(snapshot, key)).find((one) => isSet(one?.value));
  const [whole, creation] = [inForce(CLUSTER_BLOCKS), inForce([CREATE_INDEX_BLOCK])];
  const [flood, others] = partition(blocks, ({ setting }) => setting === FLOOD_BLOCK);
  const flooded = flood.filter(({ deliberate }) => !deliberate);
  const ofUsers = others.filter(({ index }) => isUserIndex(index));
  const byHand = ofUsers.filter(({ deliberate }) => deliberate === false);
  const keys = uniq(byHand.map(({ setting }) => setting)).sort();

  const isSevere = whole !== undefined || flooded.length > 0;
  const complete = ofUsers.every(({ deliberate }) => deliberate !== undefined);
  const sentences = compact([
    whole && `The cluster refuses every write, because ${whole.key} is set. To lift it, send ${reset(whole)}.`,
    flooded.length > 0 &&
      `OpenSearch refuses writes to ${namesIn(flooded)}, because a disk has reached the flood stage. ${floodRemedy(snapshot)}`,
    byHand.length > 0 &&
      `OpenSearch refuses writes to ${namesIn(byHand)}, because of ${keys.join(' and ')}. Set that to null with PUT <index>/_settings, or declare it in an OpensearchIndex if it is meant to stay.`,
    creation &&
      `OpenSearch creates no index, because ${CREATE_INDEX_BLOCK} is set. It sets that itself while every disk is past the high watermark, and lifts it about a minute after one has room. Make room there, or else send ${reset(creation)}.`,
  ]);
  if (sentences.length === 0) return nothingFound(complete);
  if (standing && !complete && !isSevere) return 'unknown';
  return { message: sentences.join(' '), ...(!isSevere && { reason: SOME_WRITES_BLOCKED }) };
};

export const allocationDisabled: Check = (snapshot, standing) => {
  const { settings, indices, intended } = snapshot;
  if (!settings || (standing && !indices)) return 'unknown';
  const limit = undeclared(snapshot, ALLOCATION);
  const isOurs = intended.limitsAllocation && limit?.layer === 'transient' && limit.value === 'primaries';
  const limited = (indices ?? []).filter(({ open, allocation = 'all' }) => open && allocation.toLowerCase() !== 'all');
  const sentences = compact([
    limit &&
      limit.value !== 'all' &&
      !isOurs &&
      `${ALLOCATION} is "${limit.value}", so OpenSearch does not replace lost replicas. To allow that, send ${reset(limit)}. If it is meant to stay, silence this check.`,
    limited.length > 0 &&
      `index.routing.allocation.enable keeps OpenSearch from replacing lost replicas of ${indexNames(limited.map(({ name }) => name))}. Set it to null with PUT <index>/_settings.`,
  ]);
  return sentences.length > 0 ? { message: sentences.join(' ') } : nothingFound(indices !== undefined);
};
