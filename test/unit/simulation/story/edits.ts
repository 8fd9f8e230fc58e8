import { EMPTY_RECORD } from '../../../../shared/api/cluster/record.ts';
import { put, resourceOf } from '../kubernetes/store.ts';
import { scaledDesired } from '../operator/autoscaler.ts';
import type { Random } from '../random.ts';
import { CLUSTER, describeSpec, desiredOf, isValid, pool, type PoolSpec, rank, type Spec, VERSIONS } from '../spec.ts';
import { note, type World } from '../world.ts';

/** With every field from the start, as for the objects in the store. */
const FIRST_RECORD = {
  ...EMPTY_RECORD,
  uuid: undefined,
  disruption: undefined,
  outage: undefined,
  failed: undefined,
  rollout: undefined,
};

/** Over kept claims, the operator knows only the pools that the spec names. The others are out of its reach. */
function strandClaims(world: World, { pools }: Spec) {
  for (const { node, pool, uid } of world.api.claims.values()) {
    if (world.api.sets.has(pool) || pool in resourceOf(world).record.good || !world.volumes.has(uid)) continue;
    const spec = pools.find(({ name }) => name === pool);
    const retired = world.api.claims.get(node).marks.retired;
    if (!spec || spec.emptyDir || retired) world.blame.lostVolumes.add(world.volumes.get(uid).id);
  }
}

/** `kubectl apply`. */
export function apply(world: World, spec: Spec) {
  if (!isValid(spec)) return;
  const before = resourceOf(world);
  if (before) world.earlierSpecs.push(before.spec);
  note(world, () => `APPLY ${describeSpec(spec)}`);
  world.blame.lastEditAt = world.now;
  for (const { name, pool, ordinal } of before ? world.api.pods.values() : []) {
    const size = scaledDesired(world.api).pools.find((each) => each.name === pool)?.replicas ?? 0;
    if (ordinal >= size) world.blame.wasLeavingAt.set(name, world.now);
  }
  const { uid } = before ?? put(world, 'resource', CLUSTER, { record: FIRST_RECORD });
  const desired = desiredOf(spec, uid, (before?.desired.generation ?? 0) + 1, world.rendering);
  put(world, 'resource', CLUSTER, { spec, desired });
  strandClaims(world, spec);
}

/** `choice` comes from the generated history, so that it shrinks. */
export type Happening = (world: World, choice: Random) => void | Promise<void>;

const edit =
  (change: (spec: Spec, choice: Random, world: World) => Partial<Spec>): Happening =>
  (world, choice) => {
    const { spec } = resourceOf(world);
    apply(world, { ...spec, ...change(spec, choice, world) });
  };

const editPool = (change: (pool: PoolSpec, choice: Random, spec: Spec) => Partial<PoolSpec>) =>
  edit((spec, choice) => {
    const chosen = choice.pick(spec.pools);
    return { pools: spec.pools.map((each) => (each === chosen ? { ...each, ...change(each, choice, spec) } : each)) };
  });

const onceFormed =
  (happening: Happening): Happening =>
  (world, choice) =>
    resourceOf(world).record.uuid ? happening(world, choice) : undefined;

/** Names come back, so that a new pool can meet the leftovers of an old one. */
const freeName = ({ pools }: Spec, choice: Random) =>
  choice.pick([...'mdxyzuvw'].filter((name) => !pools.some((each) => each.name === name)).slice(0, 2));

const ROLES = ['d', 'd', 'md', 'm', ''];
const versionBy = (steps: number) => edit(({ version }) => ({ version: VERSIONS[rank(version) + steps] ?? version }));

export const edits: Record<string, Happening> = {
  grow: editPool(({ replicas }, choice) => ({ replicas: Math.min(5, replicas + 1 + choice.below(2)) })),
  shrink: editPool(({ replicas }, choice) => ({ replicas: Math.max(0, replicas - 1 - choice.below(3)) })),
  configure: editPool(({ config }) => ({ config: config + 1, defect: undefined })),
  configureAll: edit(({ pools }) => ({ pools: pools.map((each) => ({ ...each, config: each.config + 1 })) })),
  breakPool: editPool((_, choice) => ({ defect: choice.pick(['config', 'image', 'resources'] as const) })),
  cutOffPool: onceFormed(editPool(() => ({ defect: 'tls' }))),
  cutOffAll: onceFormed(edit(({ pools }) => ({ pools: pools.map((each) => ({ ...each, defect: 'tls' })) }))),
  upgrade: versionBy(1),
  leap: versionBy(2),
  downgrade: versionBy(-1),
  brokenUpgrade: edit(({ version, pools }, choice) => {
    const defect = choice.pick(['config', 'image'] as const);
    return { version: VERSIONS[rank(version) + 1] ?? version, pools: pools.map((each) => ({ ...each, defect })) };
  }),
  addPool: edit((spec, choice) => {
    const added = pool(freeName(spec, choice), 1 + choice.below(2), choice.pick(ROLES), {
      emptyDir: choice.chance(0.3),
    });
    return { pools: [...spec.pools, added].slice(0, 4) };
  }),
  removePool: edit(({ pools }, choice) => ({ pools: pools.toSpliced(choice.below(pools.length), 1) })),
  renamePool: editPool((_, choice, spec) => ({ name: freeName(spec, choice) })),
  changeRoles: editPool((each, choice) => (choice.chance(0.5) ? { data: !each.data } : { manager: !each.manager })),
  resizeDisk: editPool((_, choice) => ({ bytes: choice.pick([5, 10, 20]) })),
  changeClass: editPool((_, choice) => ({
    storageClass: choice.pick(['fast', 'local', 'fixed', 'missing', 'full', undefined]),
  })),
  changeVolumeKind: editPool(({ emptyDir }) => ({ emptyDir: !emptyDir })),
  changeStrategy: edit((_, choice) => ({
    batchSize: 1 + choice.below(3),
    drain: choice.chance(0.3),
    unsteered: choice.chance(0.3),
  })),
  changeSetting: edit((_, choice) => ({ setting: choice.below(3) })),
  pause: edit(({ paused }) => ({ paused: !paused })),
  hibernate: edit(({ hibernate }) => ({ hibernate: !hibernate })),
  emptyPool: editPool(() => ({ replicas: 0 })),
  revert: (world) => apply(world, world.earlierSpecs.at(-1) ?? resourceOf(world).spec),
};
