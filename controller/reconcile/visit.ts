/** Says whether a cluster at rest may be left alone for long, and until when. */
import { compact } from 'es-toolkit';
import { isFollowing } from '../../shared/api/backup/standby.ts';
import { clusters } from '../../shared/api/cluster/resource.ts';
import { type ClusterSpec, clusterSpec } from '../../shared/api/cluster/spec.ts';
import type { ClusterStatus } from '../../shared/api/cluster/status.ts';
import type { Ref } from '../../shared/kubernetes/api.ts';
import { type Pod, pods } from '../../shared/kubernetes/kinds.ts';
import { nextObserverAt } from '../../shared/planning/jobs/observer.ts';
import { exitOf } from '../jobs/observe.ts';
import { overdueAt } from '../resources/backup/schedule.ts';
import { declaredFor } from '../resources/objects/declared.ts';
import type { ReconcileContext } from '../runtime/context.ts';
import { isTrue, quotesError } from '../status/conditions.ts';
import { markOf } from '../workloads/read/scheduling.ts';
import type { Visit } from './requeue.ts';

type Inputs = { context: ReconcileContext; ref: Required<Ref>; spec: ClusterSpec; status: ClusterStatus };

const isRunning = ({ status }: Pod) => status?.phase === 'Running';

/** A quota, a policy or a webhook has refused a write, or a CRD is missing. The operator watches none of them. */
const isAwaitingOthers = (condition: { type: string; reason: string }) =>
  quotesError(condition) || condition.reason === 'ServiceMonitorsUnknown';

function hasMarkedMachine({ context: { cache, machines }, ref }: Inputs) {
  const running = cache.ofCluster(pods, ref).filter(isRunning);
  return compact(running.map(({ spec }) => machines?.all()?.get(spec?.nodeName ?? ''))).some(markOf);
}

/** Each of these waits for a time or for a change that wakes no reconcile, so it keeps the usual pace of revisits. */
const NEEDS_REVISITS: ((inputs: Inputs) => unknown)[] = [
  ({ status }) => !isTrue(status.conditions, 'Ready'),
  ({ status }) => isFollowing(status.standby),
  ({ spec }) => spec.remoteClusters?.length || spec.allowRemoteClusters?.length,
  ({ spec }) => spec.expose,
  ({ spec }) => spec.dashboards?.tls?.duration,
  ({ status }) => status.conditions?.some(isAwaitingOthers),
  ({ context, ref }) =>
    declaredFor(context, ref).some(
      ({ resource: { status } }) => status?.sync?.failure || status?.conditions?.some(isAwaitingOthers),
    ),
  // The sidecar of a worker that has ended is stopped after a grace period.
  ({ context, ref }) => context.cache.ofCluster(pods, ref).some((pod) => isRunning(pod) && exitOf(pod)),
  // A move may wait for another machine, or for a maintenance window.
  hasMarkedMachine,
];

export function visitOf(context: ReconcileContext, ref: Required<Ref>): Visit {
  const resource = context.cache.get(clusters, ref);
  const spec = clusterSpec.safeParse(resource?.spec).data;
  if (!spec) return {};
  const status = (resource?.status ?? {}) as ClusterStatus;
  const { jobs = [], retries = {}, settingsWatch, recovering } = status.record ?? {};
  const delayed = compact([...Object.values(retries), settingsWatch?.repairs]);
  const times = compact([...delayed.map(({ notBefore }) => notBefore), recovering]);
  const delays = times.map(Date.parse).filter((time) => time > Date.now());
  const isQuiet = context.isRevisit && !NEEDS_REVISITS.some((needs) => needs({ context, ref, spec, status }));
  return {
    isQuiet,
    dueAt: Math.min(nextObserverAt(jobs) ?? Infinity, overdueAt(spec, status) ?? Infinity, ...delays),
    fleetSize: isQuiet ? context.cache.list(clusters).length : undefined,
  };
}
