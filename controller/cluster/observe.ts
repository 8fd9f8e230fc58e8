import { partition, uniqBy, zip } from 'es-toolkit';
import type { ClusterRecord } from '../../shared/api/cluster/record.ts';
import type { Cluster } from '../../shared/api/cluster/resource.ts';
import { splitNames } from '../../shared/contracts/cluster-state.ts';
import type { Kind, Resource, Stored } from '../../shared/kubernetes/api.ts';
import { claims, configMaps, pods, statefulSets } from '../../shared/kubernetes/kinds.ts';
import { annotations, bootstrapName, INITIAL_MANAGERS, labels, OPERATOR } from '../../shared/names.ts';
import { observationOf } from '../../shared/planning/jobs/observer.ts';
import type { Observed, ObservedPod, RevisionInfo } from '../../shared/planning/model.ts';
import { seen } from '../../shared/planning/steps.ts';
import { agreeing, listed, stalled, waiting } from '../../shared/reason.ts';
import { observeJobs } from '../jobs/observe.ts';
import type { Context } from '../runtime/context.ts';
import { ofPools } from '../runtime/metadata.ts';
import { observeClaim, observePod, observeSet } from '../workloads/read/objects.ts';
import { mountProblemOf, restorerOf } from '../workloads/read/pod-problems.ts';
import { unreadyCauseOf } from '../workloads/read/readiness.ts';
import { hasRevisionInfo, revisionInfoOf } from '../workloads/read/revision-info.ts';
import { claimProblemOf, creationProblemOf, isUnboundOrGrowing } from '../workloads/read/storage-problems.ts';
import { PREPARE_CONTAINER } from '../workloads/render/reports.ts';
import { storedRevisions } from '../workloads/write/revisions.ts';

/** Events cost a request each, so only the first object with a problem of each pool is asked about. */
const firstOfEachPool = <T, Seen extends { pool: string }>(
  raw: T[],
  seen: Seen[],
  hasProblem: (seen: Seen) => boolean,
) =>
  uniqBy(
    zip(raw, seen).filter(([, object]) => hasProblem(object)),
    ([, { pool }]) => pool,
  );

const unknownPods = (names: string[]) =>
  stalled(
    'UnknownPod',
    `The operator changes no workload, because ${listed(names)} ${agreeing(names.length, 'has', 'have')} this cluster's labels but no valid annotation ${annotations.traits}. Delete it, or remove its label ${labels.pool}. Delete a StatefulSet only with --cascade=orphan.`,
  );

/** Gathers what `plan` needs. With `fresh`, the pools' objects are read past the cache. */
export async function observe(
  context: Context,
  cluster: Cluster,
  record: ClusterRecord,
  fresh?: Observed['fresh'],
): Promise<Observed> {
  const { cache, kubernetes } = context;
  const labelSelector = `${labels.managedBy}=${OPERATOR},${labels.cluster}=${cluster.name},${labels.pool}`;
  const read = async <T extends Resource>(kind: Kind<T>): Promise<Stored<T>[]> =>
    fresh ? kubernetes.list(kind, cluster.namespace, { labelSelector }) : ofPools(context, kind, cluster);
  const bootstrapRef = { name: bootstrapName(cluster.name), namespace: cluster.namespace };

  const now = Date.now();
  const [allSets, allPods, rawClaims, bootstrap, jobs] = await Promise.all([
    read(statefulSets),
    read(pods),
    read(claims),
    fresh ? kubernetes.get(configMaps, bootstrapRef) : cache.get(configMaps, bootstrapRef),
    observeJobs(context, cluster, record.jobs, !!fresh),
  ]);
  const [rawSets, otherSets] = partition(allSets, ({ spec }) => hasRevisionInfo(spec?.template));
  const [rawPods, otherPods] = partition(allPods, hasRevisionInfo);
  const unreadable = [
    ...otherSets.map(({ metadata }) => `the template of StatefulSet ${metadata.name}`),
    ...otherPods.map(({ metadata }) => `pod ${metadata.name}`),
  ];
  const stored = storedRevisions(context, cluster);
  const revisions = Map.groupBy(stored, ({ pool }) => pool);
  const storedAs = ({ id }: RevisionInfo) => stored.find((revision) => revision.id === id);
  // What was made from a revision before its migration does not carry the `specDigest` itself.
  function withSpecDigest<T extends { revision: RevisionInfo }>(object: T): T {
    const specDigest = storedAs(object.revision)?.specDigest;
    return specDigest ? { ...object, revision: { ...object.revision, specDigest } } : object;
  }
  const observed: Observed = {
    now,
    record,
    sets: rawSets.map((set) => withSpecDigest(observeSet(set, cluster))),
    pods: rawPods.map((pod) => withSpecDigest(observePod(pod, cluster, now))),
    claims: rawClaims.map((claim) => observeClaim(claim, cluster)),
    revisions: new Map([...revisions].map(([pool, ofPool]) => [pool, ofPool.map(revisionInfoOf)])),
    bootstrap: bootstrap && { ...seen(bootstrap.metadata), managers: splitNames(bootstrap.data?.[INITIAL_MANAGERS]) },
    jobs,
    fresh,
    incomplete: unreadable.length > 0 ? [unknownPods(unreadable)] : undefined,
  };

  for (const [raw, pod] of zip(rawPods, observed.pods).filter(([, { startedAt }]) => startedAt === undefined)) {
    const template =
      storedAs(pod.revision)?.template.spec ?? cluster.spec.nodePools.find(({ component }) => component === pod.pool);
    const restorer = restorerOf(raw, [PREPARE_CONTAINER, ...(template?.initContainers ?? []).map(({ name }) => name)]);
    if (!restorer) continue;
    pod.restoring = true;
    pod.problem ??= waiting(
      'PodNotStarted',
      `Pod ${pod.name} waits for init container ${restorer}, which may be restoring its data. The operator does not delete it meanwhile.`,
    );
  }

  const lacksPods = ({ pool, replicas }: Observed['sets'][number]) =>
    observed.pods.filter((pod) => pod.pool === pool && pod.ordinal < replicas).length < replicas;
  const observation = observationOf({ observed, record });
  const members = new Set(observation?.state === 'formed' ? observation.members.map(({ podUid }) => podUid) : []);
  const isUnreadyMember = ({ uid, ready, deleting, problem }: ObservedPod) =>
    members.has(uid) && !ready && !deleting && !problem;
  await Promise.all([
    ...firstOfEachPool(rawPods, observed.pods, isUnreadyMember).map(async ([raw, pod]) => {
      pod.unreadyCause = await unreadyCauseOf(kubernetes, raw, now);
    }),
    ...firstOfEachPool(rawSets, observed.sets, lacksPods).map(async ([raw, set]) => {
      set.problem = await creationProblemOf(kubernetes, raw);
    }),
    ...firstOfEachPool(rawClaims, observed.claims, isUnboundOrGrowing).map(async ([raw, claim]) => {
      claim.problem = await claimProblemOf(kubernetes, raw, claim, now);
    }),
    ...firstOfEachPool(rawPods, observed.pods, (pod) => !pod.problem && pod.startedAt === undefined).map(
      async ([raw, pod]) => {
        pod.problem = await mountProblemOf(kubernetes, raw, now);
      },
    ),
  ]);
  return observed;
}
