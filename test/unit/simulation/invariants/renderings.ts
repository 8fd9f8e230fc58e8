import type { ClusterRecord } from '../../../../shared/api/cluster/record.ts';
import type { Desired } from '../../../../shared/planning/model.ts';
import type { Step } from '../../../../shared/planning/steps.ts';
import { specOf } from '../spec.ts';
import { demand, type World } from '../world.ts';

/** Called just before the API server accepts a step that was planned for `desired`. */
export function checkRendering(world: World, step: Step, desired: Desired, record: ClusterRecord) {
  const { api, cluster, reached } = world;
  const { disruption, failed, good } = record;
  if (failed?.message.includes('this version of the operator')) reached.add('a rendering was rolled back');
  if ((step.kind !== 'deletePod' && step.kind !== 'deleteClaim') || disruption.stage !== 'Spending') return;
  const pod = api.pods.get(step.node);
  const next = api.sets.get(disruption.pool)?.revision;
  const asked = desired.pools.find(({ name }) => name === disruption.pool)?.revision;
  if (!pod || !next) return;

  const serving = pod.ready && cluster?.members.some(({ podUid }) => podUid === pod.uid);
  const wanted =
    disruption.action !== 'Restart' || disruption.request || disruption.move || pod.revision.id === failed?.revision;
  // The template of the moment may be a later edit's, or its revert.
  const changed = [next, asked].some((revision) => !revision || specOf(revision) !== specOf(pod.revision));
  demand(!serving || wanted || changed, 'no restart for a rendering', () => `${pod.name} goes for ${next.id}`);

  if (!asked || failed || specOf(next) !== specOf(asked)) return;
  // A pod cannot mount a rendering whose ConfigMap the API server has refused.
  if (!world.revisions.get(disruption.pool).some(({ id }) => id === asked.id)) return;
  demand(next.id === asked.id, 'fixes arrive', () => `${pod.name} would return on ${next.id}, not ${asked.id}`);
  if (specOf(pod.revision) === specOf(next) && pod.revision.id !== next.id) {
    if (serving) reached.add('a restart brought a new rendering');
    else if (pod.startedAt === undefined) reached.add('a pod that had never started got a new rendering');
  }
  if (disruption.job !== 'restart' || disruption.nodes.length === 1) return;
  const tried = good[pod.pool] === next.id || cluster.members.some(({ revision }) => revision.id === next.id);
  demand(tried, 'a canary goes first', () => `${pod.name} goes in a batch for ${next.id}, on which no node has joined`);
}
