import { restores } from '../../shared/api/backup/restore.ts';
import { snapshots } from '../../shared/api/backup/snapshot.ts';
import type { ClusterRecord, RecordedJob } from '../../shared/api/cluster/record.ts';
import type { Cluster } from '../../shared/api/cluster/resource.ts';
import { operationKind } from '../../shared/api/operation/resource.ts';
import { DISRUPTION_LANE } from '../../shared/planning/jobs/lanes.ts';
import { isResourceLane } from '../../shared/planning/model.ts';
import { namesOf } from '../../shared/planning/pools/nodes.ts';
import { listed } from '../../shared/reason.ts';
import type { Context } from '../runtime/context.ts';

/** The key of a request's Job begins with the request's UID. */
function requestOf({ cache }: Pick<Context, 'cache'>, cluster: Cluster, key: string) {
  for (const kind of [operationKind, snapshots, restores].filter((one) => cache.has(one))) {
    const found = cache.ofCluster(kind, cluster).find(({ metadata }) => key.startsWith(metadata.uid));
    if (found) return `${kind.kind} ${found.metadata.name}`;
  }
  return undefined;
}

/** Why the Job runs. It is stored with the Job, so that the history has it after a request has been deleted. */
export function causeOf(
  context: Pick<Context, 'cache'>,
  cluster: Cluster,
  { disruption }: ClusterRecord,
  { lane, key, operation, input }: RecordedJob,
) {
  const askedBy = (uid: string) => requestOf(context, cluster, uid) ?? 'a request that has been deleted';
  const spec = `generation ${cluster.generation} of the spec`;
  if (operation === 'settle') return 'To await stopped nodes, and undo what was changed for them';
  if (operation === 'reopen') return 'For a recovery that does not begin';
  if (operation === 'tidy')
    return `To clean up after a ${input.restore ? 'restore' : 'verification'} that was deleted or interrupted`;
  if (operation === 'objects') return 'For the declared objects';
  if (operation === 'follow') return 'For spec.standby';
  if (isResourceLane(lane)) return `For ${askedBy(key)}`;
  if (operation === 'security' || operation === 'certificates') return `For the Secrets of ${spec}`;
  if (!disruption || lane !== DISRUPTION_LANE) return `For ${spec}`;
  const { action, nodes, request } = disruption;
  return `${action} ${listed(namesOf(nodes))}, for ${request ? askedBy(request) : spec}`;
}
