import { clusters, type OpenSearchCluster } from '../../shared/cluster/resource.ts';
import type { ClusterStatus } from '../../shared/cluster/status.ts';
import type { Kind, Resource, Stored } from '../../shared/kubernetes/api.ts';
import { events } from '../../shared/kubernetes/kinds.ts';
import { messageOf } from '../../shared/logging.ts';
import { OPERATOR } from '../../shared/names.ts';
import type { Context } from '../manager/context.ts';

export interface News {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
}

function newsOf(before: ClusterStatus, after: ClusterStatus): News[] {
  const started = (after.record?.jobs ?? []).filter(
    ({ name, operation }) => operation !== 'observe' && !before.record?.jobs.some((job) => job.name === name),
  );
  const raised = (after.conditions ?? []).filter(
    (now) =>
      now.status === 'True' &&
      now.type !== 'Reconciling' &&
      !before.conditions?.some(
        ({ type, status, reason }) => type === now.type && status === 'True' && reason === now.reason,
      ),
  );
  const { disruption } = after.record ?? {};
  const spending =
    disruption?.stage === 'Spending' && before.record?.disruption?.stage !== 'Spending' ? [disruption] : [];
  return [
    ...started.map(({ name }): News => ({ type: 'Normal', reason: 'JobStarted', message: `Started Job ${name}.` })),
    ...spending.map(({ action, nodes, job }): News => {
      const grounds = job === 'none' ? 'which serves nobody' : `as the ${job} Job permits`;
      return {
        type: 'Normal',
        reason: action,
        message: `${action} ${nodes.map(({ name }) => name).join(', ')}, ${grounds}.`,
      };
    }),
    ...raised.map(({ type, reason, message }): News => ({
      type: type.endsWith('Ready') ? 'Normal' : 'Warning',
      reason,
      message,
    })),
  ];
}

/** Tells of a write to a resource in Events and in the log. An Event that is refused holds nothing up. */
export async function tell(
  { kubernetes, log }: Context,
  { apiVersion, kind }: Kind<Resource>,
  { metadata }: Stored<Resource>,
  news: News[],
) {
  const { name, namespace, uid } = metadata;
  const time = new Date().toISOString();
  const record = async (item: News, position: number) => {
    log.log(item.type === 'Warning' ? 'warn' : 'info', item.message, { about: `${kind}/${name}` });
    await kubernetes
      .create(events, {
        metadata: { name: `${name}.${metadata.resourceVersion}.${position}`, namespace },
        involvedObject: { apiVersion, kind, name, namespace, uid },
        source: { component: OPERATOR },
        firstTimestamp: time,
        lastTimestamp: time,
        count: 1,
        ...item,
      })
      .catch((error: unknown) => log.debug(`Cannot record an Event: ${messageOf(error)}`));
  };
  await Promise.all(news.map(record));
}

export const announce = (
  context: Context,
  resource: Stored<OpenSearchCluster>,
  before: ClusterStatus,
  after: ClusterStatus,
) => tell(context, clusters, resource, newsOf(before, after));
