import { sumBy, union } from 'es-toolkit';
import { Gauge } from 'prom-client';
import { dataTimeOf, isFollowing } from '../../shared/api/backup/standby.ts';
import { clusters } from '../../shared/api/cluster/resource.ts';
import type { ClusterSpec } from '../../shared/api/cluster/spec.ts';
import type { ClusterStatus } from '../../shared/api/cluster/status.ts';
import { definitions } from '../../shared/api/crd/files.ts';
import type { Kind, Resource, Stored } from '../../shared/kubernetes/api.ts';
import type { Cache } from '../runtime/context.ts';
import { metricOptions } from '../runtime/metrics.ts';
import type { Reporting } from '../runtime/operator-status.ts';
import { clusterOf } from '../runtime/groups.ts';
import { isTrue } from '../status/conditions.ts';

interface Leader {
  cache: Pick<Cache, 'has' | 'get' | 'list' | 'summarize'>;
  parts: Reporting[];
  leading(): boolean;
}

type Sample = [labels: Record<string, string>, value: number];
type ClusterSamples = (status: ClusterStatus, spec: ClusterSpec) => Sample[];

let leader: Leader | undefined;

export const measureLeader = (source: Leader) => void (leader = source);

/** Each scrape rebuilds the gauge, so a deleted cluster's series disappear and only the leader reports any. */
function gauge(description: ReturnType<typeof metricOptions<string>>, samples: (leader: Leader) => Sample[]) {
  new Gauge({
    ...description,
    collect() {
      this.reset();
      if (leader?.leading()) for (const [labels, value] of samples(leader)) this.set(labels, value);
    },
  });
}

function clusterGauge(name: string, help: string, more: string[], samples: ClusterSamples) {
  gauge(metricOptions(`cluster_${name}`, help, 'namespace', 'opensearch_cluster', ...more), ({ cache }) =>
    (cache.has(clusters) ? cache.list(clusters) : []).flatMap(({ metadata, status, spec }) =>
      // The API server has checked both against the CRD.
      samples(status ?? {}, spec as ClusterSpec).map(([labels, value]): Sample => [
        { namespace: metadata.namespace, opensearch_cluster: metadata.name, ...labels },
        value,
      ]),
    ),
  );
}

const age = (time: string | undefined): Sample[] => (time ? [[{}, (Date.now() - Date.parse(time)) / 1000]] : []);

gauge(metricOptions('leader', '1 in the replica that holds the Lease.'), () => [[{}, 1]]);

gauge(
  metricOptions('part_running', '0 while a controller, a service or the API is not running.', 'part'),
  ({ parts }) =>
    parts
      .filter((part) => !part.status()?.startsWith('Off'))
      .map((part) => [{ part: part.name }, Number(part.status() === 'Running')]),
);

clusterGauge('health', '1 for the health that the cluster has.', ['health'], ({ health = 'unknown' }) =>
  ['green', 'yellow', 'red', 'unknown'].map((colour) => [{ health: colour }, Number(colour === health)]),
);

clusterGauge('phase', 'Always 1, with the phase as a label.', ['phase'], ({ phase = 'Pending' }) => [[{ phase }, 1]]);

// The reason has a metric of its own, so that a new reason does not start a new series here and restart an alert.
clusterGauge('condition', '1 if the condition is true.', ['condition'], ({ conditions = [] }) =>
  union(
    ['Ready', 'Stalled'],
    conditions.map(({ type }) => type),
  ).map((condition) => [{ condition }, Number(isTrue(conditions, condition))]),
);

clusterGauge('condition_reason', '1 if the condition is true, with its reason.', ['condition', 'reason'], (status) =>
  (status.conditions ?? []).map(({ type, status, reason }) => [{ condition: type, reason }, Number(status === 'True')]),
);

clusterGauge('certificate_expiry_timestamp_seconds', 'When the first certificate expires.', [], (status) =>
  status.certificatesExpireAt ? [[{}, Date.parse(status.certificatesExpireAt) / 1000]] : [],
);

clusterGauge('data_nodes', 'The data nodes that the spec asks for.', [], (_status, { nodePools }) => [
  [{}, sumBy(nodePools, ({ roles, replicas }) => (roles.includes('data') ? replicas : 0))],
]);

clusterGauge('backup_scheduled', '1 if backups are on a schedule.', [], ({ standby }, { backup }) => [
  [{}, Number(!!backup?.schedule && !isFollowing(standby))],
]);

clusterGauge('backup_age_seconds', 'Since the last good backup began.', [], ({ backup }) => age(backup?.lastGoodAt));

clusterGauge('verified_backup_age_seconds', 'Since the last verified backup began.', [], ({ backup }) =>
  age(backup?.lastVerifiedAt),
);

clusterGauge('standby_lag_seconds', 'Since the snapshot that a standby serves began.', [], ({ standby }) =>
  isFollowing(standby) ? age(dataTimeOf(standby)) : [],
);

const RESOURCE_LABELS = ['namespace', 'opensearch_cluster', 'kind', 'condition', 'reason'];

type Conditioned = Resource & { status?: Pick<ClusterStatus, 'conditions'> };

/** Adds up the samples that have the same labels. */
const merged = (samples: Sample[]) =>
  [...Map.groupBy(samples, ([labels]) => Object.values(labels).join()).values()].map((same): Sample => [
    same[0]?.[0] ?? {},
    sumBy(same, ([, value]) => value),
  ]);

export const trueConditions = (resources: Stored<Conditioned>[]) =>
  merged(
    resources.flatMap((resource) => {
      const own = { namespace: resource.metadata.namespace, opensearch_cluster: clusterOf(resource)?.name ?? '' };
      return (resource.status?.conditions ?? [])
        .filter(({ status }) => status === 'True')
        .map(({ type, reason }): Sample => [{ ...own, condition: type, reason }, 1]);
    }),
  );

/** Users can make any number of resources, and name any cluster in them, so no such name becomes a label. */
const countConditions = ({ cache }: Leader, kind: Kind<Conditioned>) =>
  merged(
    cache.summarize(kind, trueConditions).map(([{ namespace = '', opensearch_cluster: name = '', ...rest }, count]) => {
      const cluster = name && cache.get(clusters, { namespace, name }) ? name : '';
      return [{ namespace, opensearch_cluster: cluster, kind: kind.kind, ...rest }, count];
    }),
  );

gauge(
  metricOptions('resource_conditions', 'Requests and declared objects whose condition is true.', ...RESOURCE_LABELS),
  (leader) =>
    definitions
      .filter(({ kind }) => kind !== clusters && leader.cache.has(kind) && leader.cache.has(clusters))
      .flatMap(({ kind }) => countConditions(leader, kind)),
);
