/** The checks before an adoption changes anything. */
import { mapValues, uniq } from 'es-toolkit';
import { ADOPTING, ADOPTION_REFUSED } from '../../shared/api/cluster/adoption.ts';
import type { ClusterRecord } from '../../shared/api/cluster/record.ts';
import type { Cluster } from '../../shared/api/cluster/resource.ts';
import { digest } from '../../shared/digest.ts';
import { hasStatus } from '../../shared/kubernetes/api.ts';
import { secrets } from '../../shared/kubernetes/kinds.ts';
import { ADOPTION_LANE, type DesiredJob } from '../../shared/planning/model.ts';
import { firstOf, type Reason, stalled, waiting } from '../../shared/reason.ts';
import { ReasonError } from '../../shared/reconcile/errors.ts';
import type { Context } from '../runtime/context.ts';
import { NODE_DIRECTORY } from '../security/mounts.ts';
import { secretNames } from '../security/names.ts';
import type { Revision } from '../workloads/render/revision.ts';
import { releaseObstacles } from './helm-release.ts';
import { sourceObstacles, specObstacles } from './obstacles.ts';
import { flatSettings } from './old-pool.ts';
import { probeOldOperator } from './probe.ts';
import { MAX_RECORD_BYTES, openRecord, originalOf } from './record.ts';
import { findSource, type Source } from './source.ts';
import { tryTakeOver } from './take-over.ts';
import { theirObjects } from './their-kinds.ts';
import { certificateObstacles, nodeTls, oldNodesOf, trustObstacles } from './trust.ts';

const refusal = (obstacles: string[]) =>
  stalled(ADOPTION_REFUSED, `The cluster is not adopted, and stays as it is. ${firstOf(uniq(obstacles), 5).join(' ')}`);

function refuse(obstacles: string[]) {
  if (obstacles.length > 0) throw new ReasonError(refusal(obstacles));
}

/** Finds the cluster that `spec.adopt` asks for. It throws if what it can see without Secrets stands in the way. */
export async function sourceToAdopt({ kubernetes }: Context, cluster: Cluster) {
  const { name, spec } = cluster;
  const source = await findSource(kubernetes, cluster, spec.adopt?.from);
  if (!source) {
    const whose = spec.adopt?.from === 'Helm' ? "OpenSearch's Helm chart" : 'the opensearch.org operator';
    const message = `This namespace has no StatefulSet of ${whose} for a cluster named ${name}. To form a new cluster, remove spec.adopt.`;
    throw new ReasonError(stalled(ADOPTION_REFUSED, message));
  }
  const obstacles = sourceObstacles(name, source);
  refuse(obstacles.length > 0 ? obstacles : specObstacles(cluster, source));
  return source;
}

export const secretObstacles = ({ pools, releases }: Source) => [
  ...pools.flatMap(certificateObstacles),
  ...releaseObstacles(releases),
];

export const refuseForSecrets = (source: Source) => refuse(secretObstacles(source));

/** Compares each old node with the node that the revision of its pool would start in its place. */
async function mutualTrustObstacles({ kubernetes }: Context, cluster: Cluster, { pools }: Source, ours: Revision[]) {
  if (!pools.some(({ secured }) => secured)) return [];
  const secret = await kubernetes.get(secrets, { name: secretNames(cluster.name).node, namespace: cluster.namespace });
  const files = mapValues(secret?.data ?? {}, (value) => Buffer.from(value, 'base64').toString());
  return pools.flatMap((pool) => {
    const settings = flatSettings(
      ours.find((revision) => revision.pool === pool.name)?.configMap.data?.['opensearch.yml'],
    );
    return oldNodesOf(pool).flatMap((old) => {
      const host = settings['transport.publish_host']?.toString().replace('${POD_NAME}', old.name);
      return trustObstacles(
        old,
        nodeTls(old.name, settings, (path) => files[path.replace(`${NODE_DIRECTORY}/`, '')]),
        host,
      );
    });
  });
}

interface Prepared {
  record: ClusterRecord;
  revisions: Revision[];
  problems: Reason[];
  /** A digest of the Jobs' settings and credentials. */
  worker: string;
}

/** Says what the adoption waits for, and which Job it needs. Once nothing is left to check, it saves the original. */
export async function checkAndBegin(
  context: Context,
  cluster: Cluster,
  source: Source,
  { record, revisions, problems, worker }: Prepared,
): Promise<{ reason: Reason; job?: DesiredJob }> {
  if (problems[0] ?? cluster.spec.paused)
    return { reason: problems[0] ?? waiting(ADOPTING, 'The adoption waits, because spec.paused is set.') };
  const untrusted = await mutualTrustObstacles(context, cluster, source, revisions);
  if (untrusted.length > 0) return { reason: refusal(untrusted) };

  const pods = source.pools.flatMap((pool) => pool.pods).map(({ metadata }) => metadata);
  const input = { nodes: pods.map(({ name }) => name).sort(), version: cluster.spec.general.version };
  const key = digest([input, pods.map(({ uid }) => uid).sort(), worker]);
  const job: DesiredJob = { lane: ADOPTION_LANE, key, call: { operation: 'adopt', input } };
  if (record.applied[ADOPTION_LANE] !== key) {
    const failure = record.retries[ADOPTION_LANE];
    const refused = failure?.key === key && failure.reason === ADOPTION_REFUSED && refusal([failure.message]);
    return { job, reason: refused || waiting(ADOPTING, 'A Job is checking the running cluster.') };
  }

  const objects = source.from === 'Operator' ? await theirObjects(context.kubernetes, cluster) : [];
  const original = originalOf(cluster, source, objects);
  if (Buffer.byteLength(JSON.stringify(original)) > MAX_RECORD_BYTES)
    return { reason: refusal([`Its objects are too many to record: ${MAX_RECORD_BYTES} bytes are the limit.`]) };
  try {
    await tryTakeOver(context, cluster, original, revisions);
  } catch (error) {
    if (!hasStatus(error, 400, 403, 422)) throw error;
    return { reason: refusal([`Kubernetes would refuse what takes the place of its objects: ${error.message}`]) };
  }
  const opened = openRecord(context, cluster);
  const reason = await probeOldOperator(context.kubernetes, source, opened, Date.now());
  if (reason) return { reason };
  await opened.save({ stage: 'TakingOver', original });
  return { reason: waiting(ADOPTING, "Taking over the cluster's objects.") };
}
