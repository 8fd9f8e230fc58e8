import { nodeName } from '../../../../shared/names.ts';
import type { ObservedSet } from '../../../../shared/planning/model.ts';
import { checkVolumeEnd } from '../invariants/disruptions.ts';
import { CLUSTER } from '../spec.ts';
import { acts, note, type World } from '../world.ts';
import { put, remove } from './store.ts';

function createClaim(world: World, { pool, claim }: ObservedSet, node: string, ordinal: number) {
  const marks = { data: false, manager: false, retired: false, diskSize: claim.bytes };
  const storageClass = claim.storageClass ?? 'standard';
  const state = { createdAt: world.now, phase: 'Pending', deleting: false, bornWith: claim.bytes } as const;
  put(world, 'claims', node, { ...claim, ...state, storageClass, node, pool, ordinal, marks });
}

function createPod(world: World, { pool, revision }: ObservedSet, name: string, ordinal: number) {
  note(world, `${name} is created on ${revision.id}`);
  const state = { deleting: false, scheduled: false, running: false, crashLooping: false, ready: false };
  put(world, 'pods', name, { ...state, name, pool, ordinal, revision, everReady: false, since: world.now });
}

function manage(world: World, view: ObservedSet) {
  const { api } = world;
  for (let ordinal = 0; ordinal < view.replicas; ordinal++) {
    const name = nodeName(CLUSTER, view.pool, ordinal);
    const pod = api.pods.get(name);
    if (pod?.scheduled) continue;
    const claim = view.claim && api.claims.get(name);
    if (view.claim && !claim) createClaim(world, view, name, ordinal);
    if (!pod && !claim?.deleting) createPod(world, view, name, ordinal);
  }
  for (const { name, pool, ordinal, deleting } of api.pods.values()) {
    if (pool === view.pool && ordinal >= view.replicas && !deleting) put(world, 'pods', name, { deleting: true });
  }
}

/** `Parallel` and `OnDelete`. The controller works from a view of its own, so it may make a pod from an old template. */
export function runStatefulSets(world: World) {
  for (const [pool, set] of world.api.sets) {
    if (set.deleting) {
      world.setViews.delete(pool);
      if (acts(world)) remove(world, 'sets', pool);
      continue;
    }
    if (!set.acknowledged && acts(world)) world.setViews.set(pool, put(world, 'sets', pool, { acknowledged: true }));
    const view = world.setViews.get(pool);
    if (view && acts(world)) manage(world, view);
  }
}

export function destroyVolume(world: World, uid: string) {
  const volume = world.volumes.get(uid);
  if (volume) checkVolumeEnd(world, volume);
  world.volumes.delete(uid);
}

export function runClaims(world: World) {
  for (const [node, claim] of world.api.claims) {
    // pvc-protection: a scheduled pod holds its claim.
    if (claim.deleting && !world.api.pods.get(node)?.scheduled && acts(world)) {
      note(world, `the claim of ${node} is gone`);
      destroyVolume(world, claim.uid);
      remove(world, 'claims', node);
    } else if (claim.phase === 'Bound' && claim.capacity < claim.bytes && acts(world) && acts(world)) {
      world.reached.add('a volume grew');
      put(world, 'claims', node, { capacity: claim.bytes });
    }
  }
}

/** The eviction API under `maxUnavailable` of one or none, or a `minAvailable` that no cluster reaches. */
export function mayEvict({ api }: World, name: string) {
  const pod = api.pods.get(name);
  if (!pod || pod.deleting) return false;
  if (!pod.scheduled) return true;
  const budget = api.budget.get(CLUSTER);
  if (budget?.letsUnreadyGo && !pod.ready) return true;
  if (budget?.extraPod && !budget.open) return false;
  // A StatefulSet that is being deleted has already let go of its pods.
  const expected = [...api.sets.values()].reduce((sum, { replicas, deleting }) => sum + (deleting ? 0 : replicas), 0);
  const healthy = [...api.pods.values()].filter(({ ready, deleting }) => ready && !deleting).length;
  const needed = expected - (budget?.open ? 1 : 0);
  return healthy - Number(pod.ready) >= needed;
}
