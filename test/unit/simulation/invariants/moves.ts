import type { ClusterRecord } from '../../../../shared/api/cluster/record.ts';
import type { Observation } from '../../../../shared/contracts/jobs/membership.ts';
import type { Desired } from '../../../../shared/planning/model.ts';
import type { Step } from '../../../../shared/planning/steps.ts';
import { HOSTS } from '../kubernetes/kubelet.ts';
import { demand, type World } from '../world.ts';

/** Judges a move as it is decided on, from what the observer had reported. */
export function checkMove(
  { api }: World,
  desired: Desired,
  before: ClusterRecord,
  next: ClusterRecord,
  seen?: Observation,
) {
  const { move, nodes, pool } = next.disruption;
  const pod = api.pods.get(nodes[0].name);
  const members = seen?.state === 'formed' ? seen.members : [];
  if (!move || !pod?.ready || !members.some(({ podUid }) => podUid === pod.uid)) return;
  const goesOn = before.disruption?.move || next.temporaryNodes?.[pool];
  const isRefused = seen.state === 'formed' && seen.lastCopies?.length > 0;
  demand(
    goesOn || isRefused || desired.restartOnCordon,
    'a cordon is a precaution',
    () => `${pod.name} is moved early`,
  );
}

export function checkMoveStep(world: World, step: Step, { disruption, temporaryNodes }: ClusterRecord, readAt: number) {
  const { api, blame, cordoned, reached } = world;
  if (!disruption?.move || disruption.stage !== 'Spending' || !/^delete(Pod|Claim)$/.test(step.kind)) return;
  const [{ name }] = disruption.nodes;
  const host = api.pods.get(name)?.host ?? api.claims.get(name)?.host;
  const isGone = host !== undefined && !HOSTS.includes(host);
  const isMarked = cordoned.has(host) || blame.uncordonedAt.get(host) >= readAt;
  demand(isGone || isMarked, 'an uncordon cancels', () => `${name} is moved off ${host}, which is not marked`);
  reached.add(isGone ? 'a volume on a deleted machine was replaced' : `a node was moved: ${disruption.action}`);
  if (temporaryNodes) reached.add('a node was moved with a temporary node');
  if (disruption.ontoMarked) reached.add('shards went to a marked machine for lack of room');
}
