import { isEqual, uniq } from 'es-toolkit';
import { put, remove, resourceOf } from '../kubernetes/store.ts';
import { answersJobs } from '../opensearch/state.ts';
import { CLUSTER, pool, VERSIONS, type Spec } from '../spec.ts';
import { note, type World } from '../world.ts';
import { apply } from './edits.ts';
import { deletePod, recreate } from './faults.ts';
import { replaceLocalVolumes } from './machines.ts';
import { upgradeOperator } from './surroundings.ts';

const messageOf = ({ lastPlan }: World, name: string) => lastPlan.reasons.find(({ reason }) => reason === name).message;

/** Takes out of the spec, and out of the operator, what could never run. */
export function fixSpec(world: World) {
  if (world.rendering.defect) upgradeOperator(world);
  const { spec } = resourceOf(world);
  const pools = spec.pools.map((each) => ({
    ...each,
    defect: undefined,
    storageClass: ['missing', 'full'].includes(each.storageClass) ? 'fast' : each.storageClass,
  }));
  if (!pools.some(({ data, replicas }) => data && replicas > 0)) pools.push(pool('data', 1, 'd'));
  const fixed = { ...spec, pools, paused: spec.paused && false, hibernate: spec.hibernate && false };
  if (JSON.stringify(fixed) !== JSON.stringify(spec)) apply(world, fixed);
}

type Remedy = (world: World, spec: Spec) => void;

const addPool =
  (name: string, roles: string): Remedy =>
  (world, spec) => {
    const replicas = (spec.pools.find((each) => each.name === name)?.replicas ?? 0) + 1;
    const others = spec.pools.filter((each) => each.name !== name);
    if (replicas <= 4) apply(world, { ...spec, pools: [...others, pool(name, replicas, roles)] });
  };

const useVersion =
  (reason: string, pattern: RegExp): Remedy =>
  (world, spec) =>
    apply(world, {
      ...spec,
      version: VERSIONS.find((version) => version.startsWith(pattern.exec(messageOf(world, reason))[1])),
    });

/** Only a cluster that has never held anything is given up. */
const startAfresh: Remedy = (world) => {
  if (world.cluster) return;
  recreate(world);
  for (const node of world.api.claims.keys()) remove(world, 'claims', node);
  for (const node of world.api.pods.keys()) remove(world, 'pods', node);
  world.processes.clear();
  world.volumes.clear();
};

function takeBackVersionAndRoles(world: World, spec: Spec) {
  const running = [...world.api.pods.values()];
  const versions = uniq(running.map(({ revision }) => revision.version));
  const pools = spec.pools.map((each) => {
    const has = (role: string) => each[role] || running.some((pod) => pod.pool === each.name && pod.revision[role]);
    return { ...each, manager: has('manager'), data: has('data') };
  });
  const earlier = { ...spec, pools, version: versions.length === 1 ? versions[0] : spec.version };
  if (!isEqual(earlier, spec)) apply(world, earlier);
}

/** What a user does on reading each reason in the status, once nothing else moves. No other reason may last. */
export const remedies: Record<string, Remedy> = {
  RolledBack: apply,
  DowngradeRefused: useVersion('DowngradeRefused', /version to (\S+)/),
  MajorVersionSkipped: useVersion('MajorVersionSkipped', /Upgrade to (\d+)/),
  ResumeBeforeUpgrade: useVersion('ResumeBeforeUpgrade', /(?:OpenSearch|back on) (\d+\.\d+)/),
  NodesAbsent(world) {
    if (world.lastPlan.moveBlocked?.includes('replaceLocalVolumes')) replaceLocalVolumes(world);
  },
  /** Limits that the manual states: without a permit, the operator changes no version or role, and deletes no pod with data on an emptyDir. */
  Unreachable(world, spec) {
    if (![...world.processes.values()].some(answersJobs)) takeBackVersionAndRoles(world, spec);
    for (const pod of world.api.pods.values()) {
      if (!pod.crashLooping || pod.revision.volume !== 'emptyDir') continue;
      note(world, `the user deletes ${pod.name}, which keeps crashing while no Job can reach the cluster`);
      deletePod(world, pod);
    }
  },
  RoomElsewhere: addPool('room', 'd'),
  NodeEmpty: addPool('room', 'd'),
  ManagerRemains: addPool('vote', 'm'),
  ResumingFromClaims: startAfresh,
  ManagersFrozen: startAfresh,
  RoleStillNeeded(world, spec) {
    const message = messageOf(world, 'RoleStillNeeded');
    const pods = [...world.api.pods.values()].filter(({ name }) => message.includes(name));
    const named = ({ name }) => pods.some(({ pool }) => pool === name);
    const missing = [...new Set(pods.map(({ pool }) => pool))].filter(
      (name) => !spec.pools.some((each) => each.name === name),
    );
    const pools = [...spec.pools, ...missing.map((name) => pool(name, 0, ''))];
    if (pools.some((each) => named(each) && !(each.manager && each.data))) {
      apply(world, {
        ...spec,
        pools: pools.map((each) => (named(each) ? { ...each, manager: true, data: true } : each)),
      });
    } else for (const { name } of pods) put(world, 'pods', name, { deleting: true });
  },
  PoolStillNeeded(world, spec) {
    const { pool: name, replicas, revision } = world.api.sets.get(messageOf(world, 'PoolStillNeeded').split(' ')[1]);
    const { manager, data, volume } = revision;
    apply(world, {
      ...spec,
      pools: [...spec.pools, pool(name, replicas, '', { manager, data, emptyDir: volume === 'emptyDir' })],
    });
  },
  KeepLastCopy(world) {
    const bare = world.cluster.shards.filter(({ replicas }) => replicas === 0);
    if (bare.length > 0) note(world, 'the user gives every index a replica');
    for (const shard of bare) shard.replicas = 1;
  },
  ExpansionRefused(world, spec) {
    const pools = spec.pools.map((each) => ({ ...each, storageClass: 'fast' }));
    apply(world, { ...spec, pools });
  },
  VolumeKindChanged(world, spec) {
    const clashes = ({ name }) =>
      world.lastPlan.reasons.some(({ message }) => message.startsWith(`Pool ${name} cannot`));
    const pools = spec.pools.map((each) => (clashes(each) ? { ...each, name: `${each.name}${CLUSTER}` } : each));
    apply(world, { ...spec, pools });
  },
  ShardsUnassigned(world) {
    const { lostVolumes } = world.blame;
    for (const shard of world.cluster.shards) {
      const lost = shard.inSync.length > 0 && shard.inSync.every(({ id }) => lostVolumes.has(id));
      if (shard.copies.length > 0 || !lost) continue;
      note(world, `the user restores ${shard.index}/${shard.shard}, which a fault destroyed`);
      shard.inSync = [];
    }
  },
};
