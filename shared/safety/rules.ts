import { uniq } from 'es-toolkit';
import gt from 'semver/functions/gt.js';
import {
  isActive,
  isOn,
  memberNamed,
  type ShardCopy,
  shardId,
  sharesShardWith,
  type ClusterState,
  type Voting,
} from '../contracts/cluster-state.ts';
import { counted, listed, type Reason, stalled, waiting } from '../reason.ts';
import { isPluginIndex, remainingDataNodes, tooManyReplicas } from './plugin-indices.ts';
import { hasStandIn, isMounted, nodesOfTier, tierOf } from './tiers.ts';

export interface Subject {
  node: string;
  expected: string[];
  /** The cluster managers among `expected`. */
  managers?: string[];
  /** The nodes that are being drained, including `node`. It is empty for a restart. */
  leaving: string[];
  retire: boolean;
  /** The node is drained, but returns with its volume and its roles. */
  keepsVolume?: boolean;
  /** See `RestartRequest`. */
  warmRole?: 'kept' | 'lost';
}

/** Returns why the node may not stop yet, with the rule's name as the reason, or undefined if the rule allows it. */
export type Rule = (cluster: ClusterState, subject: Subject) => Reason | undefined;

const everyNodePresent: Rule = ({ members }, { node, expected }) => {
  const joined = new Set(members.map(({ name }) => name));
  const absent = expected.filter((name) => name !== node && !joined.has(name));
  return absent.length > 0
    ? waiting('EveryNodePresent', `Waiting for ${listed(absent)} to join the cluster before stopping ${node}.`)
    : undefined;
};

const everyShardAlive: Rule = (cluster, { node }) => {
  // A shard that was never allocated may be waiting for this absent node's replacement, or for a first data node.
  const ignoresNew = !memberNamed(cluster, node) || !cluster.members.some(({ holdsData }) => holdsData);
  // No volume holds a mounted index, and a restart may be what gives its nodes their role or their repository back.
  const isIgnored = ({ index, neverAllocated, obstacle }: ShardCopy) =>
    (ignoresNew && neverAllocated) || (obstacle && isMounted(cluster, index));
  const lost = cluster.shards.filter((copy) => copy.primary && !isActive(copy) && !isIgnored(copy));
  if (lost.length === 0) return undefined;
  const indices = listed(uniq(lost.map(({ index }) => `"${index}"`)));
  return lost.some(({ obstacle }) => obstacle)
    ? stalled(
        'EveryShardAlive',
        `Cannot stop ${node} while index ${indices} has a shard with no live copy. Bring back the node that holds it, or restore or delete the index.`,
      )
    : waiting('EveryShardAlive', `Waiting for the primaries of index ${indices} to start before stopping ${node}.`);
};

const shardsRecovered: Rule = ({ shards }, { node, leaving, keepsVolume }) => {
  // Wait for a replica that only a node being removed could take, because the removal is why it is unassigned.
  const removed = keepsVolume ? [] : leaving;
  const isUnassignable = ({ obstacle }: ShardCopy) =>
    obstacle?.nowhereToGo && !obstacle.excludedFrom?.some((name) => removed.includes(name));
  const pending = shards.filter((copy) => !copy.primary && !isActive(copy) && !isUnassignable(copy));
  const held = pending.find(({ obstacle }) => obstacle);
  if (held) {
    return waiting(
      'ShardsRecovered',
      `Cannot stop ${node} until shard ${held.shard} of index "${held.index}" has its replica: ${held.obstacle?.explanation}`,
    );
  }
  const indices = listed(uniq(pending.map(({ index }) => `"${index}"`)));
  return pending.length > 0
    ? waiting(
        'ShardsRecovered',
        `Waiting for ${counted(pending.length, 'replica')} of ${indices} before stopping ${node}.`,
      )
    : undefined;
};

const versionOf = (cluster: ClusterState, node = '') => memberNamed(cluster, node)?.version ?? '0.0.0';

const keepLastCopy: Rule = (cluster, { node }) => {
  // A copy that is relocating to the node may have arrived by the time the controller uses the permit.
  const isCovered = sharesShardWith(
    cluster.shards.filter((copy) => (isActive(copy) ? !isOn(copy, node) : copy.obstacle?.nowhereToGo)),
  );
  const last = cluster.shards.find(
    (copy) => isOn(copy, node) && !isCovered(copy) && hasStandIn(cluster, node, tierOf(cluster, copy)),
  );
  return (
    last &&
    stalled(
      'KeepLastCopy',
      `Cannot restart ${node}: it has the only copy of shard ${last.shard} of index "${last.index}". Give the index a replica, or set general.drainDataNodes to move its shards first.`,
    )
  );
};

/** Says who may have created an index that the user does not know. */
function originOf(index: string) {
  if (index.startsWith('security-auditlog-')) {
    return " The security plugin's audit log creates such an index daily, so also give the name an index template.";
  }
  return index.startsWith('.') && !index.startsWith('.ds-')
    ? ' A plugin or Dashboards may have created this index. If it is a system index, only the admin certificate can change it.'
    : '';
}

/** OpenSearch does not start without the warm role on a volume that has cached a mounted index. */
const keepMounted: Rule = (cluster, { node, warmRole }) => {
  const held = warmRole === 'lost' && cluster.shards.find((copy) => isOn(copy, node) && isMounted(cluster, copy.index));
  return held
    ? stalled(
        'KeepMounted',
        `Cannot restart ${node} without its role for mounted indices: it serves "${held.index}". Delete the mounted indices, or give the pool the role back. To move them to another pool, remove this one.`,
      )
    : undefined;
};

/** A node that returns as a warm node needs no other, because it reads its shards from the repository again. */
const warmRoomElsewhere: Rule = (cluster, { node, leaving, warmRole }) => {
  if (warmRole === 'kept' || !memberNamed(cluster, node)?.warm) return undefined;
  const remaining = nodesOfTier(cluster, 'warm').filter(({ name }) => !leaving.includes(name)).length;
  const [index, replicas = 0] =
    Object.entries(cluster.leastReplicas).find(([name, least]) => isMounted(cluster, name) && least >= remaining) ?? [];
  if (index === undefined) return undefined;
  return stalled(
    'RoomElsewhere',
    remaining === 0
      ? `Cannot drain ${node}: no warm node would remain for the mounted index "${index}". Delete the mounted indices, add a warm node or revert the edit.`
      : `Cannot drain ${node}: the mounted index "${index}" has ${counted(replicas, 'replica')} and only ${counted(remaining, 'warm node')} would remain. Lower its replicas, add a warm node or revert the edit.`,
  );
};

/** A plugin's index needs only one data node, because the drain Job lowers its replicas. */
const dataRoomElsewhere: Rule = (cluster, { node, leaving }) => {
  const remaining = remainingDataNodes(cluster, leaving);
  const crowded = tooManyReplicas(cluster, leaving).filter(([name]) => remaining === 0 || !isPluginIndex(name));
  const [index, replicas] = crowded.find(([name]) => !name.startsWith('.')) ?? crowded[0] ?? [];
  if (index === undefined || replicas === undefined) return undefined;
  return stalled(
    'RoomElsewhere',
    remaining === 0
      ? `Cannot drain ${node}: no data node would remain for index "${index}". Add a data node or revert the edit.`
      : `Cannot drain ${node}: index "${index}" has ${counted(replicas, 'replica')} and only ${counted(remaining, 'data node')} would remain. Lower its replicas, add a data node or revert the edit.${originOf(index)}`,
  );
};

const roomElsewhere: Rule = (cluster, subject) =>
  subject.keepsVolume ? undefined : (dataRoomElsewhere(cluster, subject) ?? warmRoomElsewhere(cluster, subject));

/**
 * No copy is ever deleted with a volume, because the other copies may have just failed unnoticed. The volume only
 * caches a mounted index, so a node that stays warm has that copy again when it returns.
 */
const nodeEmpty: Rule = (cluster, { node, keepsVolume, warmRole }) => {
  const elsewhere = cluster.shards.filter((copy) => isActive(copy) && !isOn(copy, node));
  const isCovered = sharesShardWith(keepsVolume || warmRole === 'kept' ? elsewhere : []);
  function mayStay(copy: ShardCopy) {
    const tier = tierOf(cluster, copy);
    const returns = tier === 'warm' ? warmRole === 'kept' || (keepsVolume && !warmRole) : keepsVolume;
    if (copy.state !== 'STARTED' || !returns) return false;
    return !hasStandIn(cluster, node, tier) || (isCovered(copy) && (tier === 'warm' || copy.obstacle?.nowhereToGo));
  }
  const held = cluster.shards.filter((copy) => isOn(copy, node) && !mayStay(copy));
  if (held.length === 0) return undefined;
  const stuck = held.find(({ obstacle }) => obstacle);
  const isMoving = held.some(({ state }) => state !== 'STARTED');
  if (!stuck || isMoving) {
    const mounted = isMoving ? undefined : held.find(({ index }) => isMounted(cluster, index));
    const hint = mounted
      ? ` If the mounted index "${mounted.index}" stays, check that the other warm nodes have room, and that no filter or zone rules them out.`
      : '';
    return waiting('NodeEmpty', `Draining ${node}: ${counted(held.length, 'shard')} left.${hint}`);
  }
  const primary = elsewhere.find((copy) => copy.primary && shardId(copy) === shardId(stuck));
  const advice = gt(versionOf(cluster, primary?.node), versionOf(cluster, node))
    ? ' Its primary is on a later version: add a data node, which starts on that version.'
    : '';
  return stalled(
    'NodeEmpty',
    `Cannot drain ${node}: shard ${stuck.shard} of index "${stuck.index}" cannot move: ${stuck.obstacle?.explanation}${advice}`,
  );
};

const managerRemains: Rule = ({ members, excludedVotes }, { node, retire }) =>
  retire &&
  !members.some(({ name, managerEligible }) => managerEligible && name !== node && !excludedVotes.includes(name))
    ? stalled('ManagerRemains', `${node} is the only cluster manager, and its vote cannot move. Add another manager.`)
    : undefined;

/** Whether a majority of the committed voting configuration is present without the node. */
export function hasQuorumWithout({ voters, members }: Voting, node: string) {
  const left = members.filter(({ id, name }) => name !== node && voters.includes(id));
  return left.length * 2 > voters.length;
}

const absentManagers = (cluster: ClusterState, { expected, managers = expected }: Subject) =>
  managers.filter((name) => !memberNamed(cluster, name));

/** With one or two managers, counting absent ones, a restart cannot keep quorum and is reported as an outage. */
export const hasTooFewManagers = (cluster: ClusterState, subject: Subject) =>
  cluster.members.filter(({ managerEligible }) => managerEligible).length + absentManagers(cluster, subject).length <=
  2;

const keepQuorum: Rule = (cluster, subject) => {
  const { node, retire } = subject;
  const votes = cluster.voters.includes(memberNamed(cluster, node)?.id ?? '');
  if (retire && votes) return waiting('KeepQuorum', `Waiting for the vote of ${node} to move to another manager.`);
  if (hasQuorumWithout(cluster, node) || hasTooFewManagers(cluster, subject)) return undefined;
  const absent = absentManagers(cluster, subject);
  const awaited = absent.length > 0 ? ` Waiting for ${listed(absent)} to join.` : '';
  return waiting(
    'KeepQuorum',
    `Without ${node}, too few of the ${counted(cluster.voters.length, 'voter')} would remain.${awaited}`,
  );
};

export const safetyRules = {
  everyNodePresent,
  everyShardAlive,
  shardsRecovered,
  keepLastCopy,
  keepMounted,
  roomElsewhere,
  nodeEmpty,
  managerRemains,
  keepQuorum,
};
export type Rules = typeof safetyRules;
