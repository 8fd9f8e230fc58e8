import { listed, waiting } from '../../reason.ts';
import type { ClaimMarks, ClaimShape, Observed, ObservedPod } from '../model.ts';
import type { Node, PlanState, StageResult } from '../state.ts';
import { seen, type Step } from '../steps.ts';
import { isLeaving, namesOf, nodesOf } from './nodes.ts';
import { versionOn } from './versions.ts';

export const sameModes = (a: string[] = [], b: string[] = []) =>
  a.every((mode) => b.includes(mode)) && b.every((mode) => a.includes(mode));

const sameMarks = (a: ClaimMarks, b: ClaimMarks) =>
  a.uuid === b.uuid &&
  a.version === b.version &&
  a.data === b.data &&
  a.manager === b.manager &&
  a.retired === b.retired &&
  a.diskSize === b.diskSize;

export const sameShape = (a?: ClaimShape, b?: ClaimShape) =>
  a?.bytes === b?.bytes && a?.storageClass === b?.storageClass && sameModes(a?.accessModes, b?.accessModes);

/** A claim without the mark is taken to be of the size in its StatefulSet's template, whatever it has grown to. */
const diskSizeOf = ({ claim, pool }: Node) => claim?.marks.diskSize ?? pool.set?.claim?.bytes;

/** Only an edit of `diskSize` makes a claim too large. One that somebody else has grown keeps its size. */
function isToShrink(node: Node) {
  const wanted = node.pool.spec?.claim?.bytes ?? Infinity;
  return !!node.claim && node.claim.bytes > wanted && (diskSizeOf(node) ?? 0) > wanted;
}

/** The claim differs from the spec in a way that only a new claim can fix. */
export function needsNewClaim(node: Node) {
  const { claim, pool } = node;
  const wanted = pool.spec?.claim;
  // Until the StatefulSet has the new shape, it would make the old claim again.
  if (!claim || !wanted || !sameShape(wanted, pool.set?.claim)) return false;
  const tooLarge = isToShrink(node) && (claim.capacity ?? claim.bytes) > wanted.bytes;
  const cannotResize = claim.bytes !== wanted.bytes && claim.phase === 'Pending';
  const otherClass = wanted.storageClass !== undefined && wanted.storageClass !== claim.storageClass;
  const neverBound = claim.phase === 'Pending' && claim.storageClass !== wanted.storageClass && !!claim.problem;
  return (
    tooLarge ||
    cannotResize ||
    otherClass ||
    (neverBound && claim.createdAt < (pool.set?.createdAt ?? 0)) ||
    !sameModes(claim.accessModes, wanted.accessModes)
  );
}

function marksOf({ observed, record, membership }: PlanState, node: Node): ClaimMarks | undefined {
  const { pod, claim, pool } = node;
  if (!claim || claim.deleting || claim.phase !== 'Bound' || !pool.set) return undefined;
  // A cached pod may be the predecessor of the one that this claim was made for.
  const user = pod?.startedAt !== undefined && pod.startedAt >= claim.createdAt ? pod : undefined;
  const { marks } = claim;
  // A node may have written to its volume in a role without ever having been seen ready in it.
  const stored = user?.lacksRole ? (observed.revisions.get(pool.name) ?? []) : [];
  const hasServed = ({ uid, everReady }: ObservedPod) =>
    everReady || !!membership?.members.some(({ podUid }) => podUid === uid);
  const hasUsed = (role: 'data' | 'manager') =>
    user?.revision[role] ? hasServed(user) : stored.some((info) => info[role]);
  return {
    uuid: marks.uuid ?? record.uuid,
    version: versionOn(user, claim),
    data: marks.data || hasUsed('data'),
    manager: marks.manager || hasUsed('manager'),
    retired: marks.retired && !(pod && !pod.deleting),
    diskSize: (isToShrink(node) ? undefined : pool.spec?.claim?.bytes) ?? diskSizeOf(node),
  };
}

/** Annotates each claim with what must be known of it once the resource and its status have been deleted. */
export function markClaims(state: PlanState): { steps: Step[] } {
  const { disruption } = state.record;
  const deletesClaim = disruption && disruption.stage !== 'Preparing' && disruption.action !== 'Restart';
  const leaving = deletesClaim ? namesOf(disruption.nodes) : [];
  const steps: Step[] = [];
  for (const node of nodesOf(state.pools)) {
    const marks = marksOf(state, node);
    if (!node.claim || !marks || leaving.includes(node.name) || sameMarks(marks, node.claim.marks)) continue;
    steps.push({ kind: 'markClaim', node: node.name, marks, seen: seen(node.claim) });
  }
  return { steps };
}

/** A driver that grows a mounted file system has done so by then. */
const ONLINE_RESIZE_MS = 180_000;

const awaitsMount = ({ now }: Observed, { claim }: Node) =>
  !!claim &&
  (claim.capacity ?? claim.bytes) < claim.bytes &&
  now - (claim.resizePendingSince ?? now) > ONLINE_RESIZE_MS;

/** Some drivers grow a file system only when it is next mounted. One restart is tried for that. */
export const needsRemount = ({ observed }: PlanState, node: Node) =>
  awaitsMount(observed, node) && (node.pod?.startedAt ?? Infinity) < (node.claim?.resizePendingSince ?? 0);

/** Grows claims in place, whatever the cluster's health. A request that has not been met yet can be lowered again. */
export function resizeClaims({ observed, pools }: PlanState, markSteps: Step[]): StageResult {
  const steps: Step[] = [];
  const growing = nodesOf(pools).filter((node) => {
    const { claim, name } = node;
    const bytes = node.pool.spec?.claim?.bytes;
    if (!bytes || claim?.phase !== 'Bound' || claim.deleting || isLeaving(node) || needsNewClaim(node)) return false;
    const tooSmall = (claim.capacity ?? claim.bytes) < bytes;
    // The new size is marked first, and that write changes the claim's resourceVersion.
    const marking = markSteps.some((step) => step.kind === 'markClaim' && step.node === name);
    // Nothing is marked without a StatefulSet, and a claim that grew unmarked would pass for one grown by hand.
    const marked = !marking && (!!node.pool.set || claim.marks.diskSize === bytes);
    // A request that somebody else has raised is theirs to lower.
    const ours = claim.bytes < bytes || isToShrink(node);
    if (ours && tooSmall && marked) steps.push({ kind: 'resizeClaim', node: name, bytes, seen: seen(claim) });
    return tooSmall;
  });
  if (growing.length === 0) return {};
  const problem = growing.find(({ claim }) => claim?.problem)?.claim?.problem;
  const unmounted = listed(namesOf(growing.filter((node) => awaitsMount(observed, node))));
  const remount = ` The file system of ${unmounted} grows only when it is next mounted, so the operator restarts each such node once. If one stays as it is, ask for a Restart operation.`;
  const message = `Waiting for the volumes of ${listed(namesOf(growing))} to grow.${unmounted && remount}`;
  return { steps, reasons: [problem ?? waiting('VolumesGrowing', message)] };
}
