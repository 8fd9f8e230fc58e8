/** How far a request has come, as Kubernetes and OpenSearch show it. */
import { labels } from '../../../shared/names.ts';
import { isWorking } from '../../harness/drain-watch.ts';
import type { Shard } from './blobs.ts';
import type { Run } from './run.ts';

/** In the order in which a request meets them. `other` is between two of them, or while no node answers. */
export const MOMENTS = ['other', 'start', 'copy', 'swap', 'verification', 'retention'] as const;
export type Moment = (typeof MOMENTS)[number];

/** A node that is down must not hold up the next interruption. */
export const BRIEFLY = { timeoutMs: 2000 };

export type Progress = Awaited<ReturnType<typeof readProgress>>;

export async function readProgress({ cluster, nodes }: Run, status) {
  const job = status.jobs?.at(-1);
  const [pods, state] = await Promise.all([
    job ? cluster.list('pods', `job-name=${job}`) : [],
    cluster.call('GET', '/_cluster/state/nodes,routing_table,customs', undefined, BRIEFLY).catch(() => undefined),
  ]);
  const pod = pods.find(({ status }) => ['Pending', 'Running'].includes(status.phase));
  const worker = pod && isWorking(pod) ? pod : undefined;
  const operation = pod?.metadata.labels[labels.operation];

  const primaries = Object.values(state?.routing_table?.indices ?? {})
    .flatMap(({ shards }) => Object.values(shards).flat())
    .filter(({ primary }) => primary);
  const copying: Shard[] = primaries
    .filter((shard) => shard.state === 'INITIALIZING' && shard.recovery_source?.type === 'SNAPSHOT')
    .map(({ recovery_source, shard }) => ({ index: recovery_source.index, shard }));
  const temporary = primaries.filter(({ index }) => index.includes('operator-restore-'));

  function momentOf(): Moment {
    if (operation === 'prune') return 'retention';
    if (operation === 'verify' && worker) return 'verification';
    if (temporary.length > 0 && temporary.every((shard) => shard.state === 'STARTED')) return 'swap';
    if (copying.length > 0) return status.takenAt ? 'verification' : 'copy';
    if (state?.snapshots?.snapshots?.length > 0) return 'copy';
    return worker && state && status.jobs.length === 1 ? 'start' : 'other';
  }
  const moment = momentOf();

  return {
    moment,
    /** The request has a Job that has not ended, or OpenSearch is in the middle of its work. */
    atWork: status.phase === 'Running' && (pod !== undefined || moment !== 'other'),
    /** Its pod, while the container runs. */
    worker,
    /** The shards that OpenSearch is reading from the repository. */
    copying,
    answers: state !== undefined,
    hasAllNodes: Object.keys(state?.nodes ?? {}).length === nodes,
  };
}
