/** What stands in the way of an adoption, as far as the Kubernetes objects show. Each obstacle is a full message. */
import { compact, isEqual } from 'es-toolkit';
import { coerce, lt } from 'semver';
import { OLDEST_VERSION, TRANSPORT_PORT } from '../../shared/api/cluster/general-spec.ts';
import { type Cluster, serviceName } from '../../shared/api/cluster/resource.ts';
import { securityEnabled } from '../../shared/api/cluster/security-spec.ts';
import type { PoolSpec } from '../../shared/api/cluster/spec.ts';
import { services } from '../../shared/kubernetes/kinds.ts';
import { DATA_VOLUME, NODE_CONTAINER } from '../../shared/names.ts';
import { sameModes, sameShape } from '../../shared/planning/pools/volumes.ts';
import { listed } from '../../shared/reason.ts';
import { conditionOf } from '../workloads/read/pod-problems.ts';
import { shapeOf } from '../workloads/read/revision-info.ts';
import { renderServices } from '../workloads/render/services.ts';
import { claimTemplate, readClaimTemplate } from '../workloads/render/stateful-set.ts';
import { dataVolumeOf } from '../workloads/render/volumes.ts';
import { type OldPool, POD_REVISION } from './old-pool.ts';
import { ofKind, type Source } from './source.ts';

const BY_SNAPSHOT = 'Move this cluster by snapshot instead.';

/** The old resource knows the version, and otherwise the image's tag may. */
export function versionOf({ resources }: Source, { container }: OldPool) {
  const tag = /:(\d+\.\d+\.\d+)[^:/]*$/.exec(container?.image?.split('@')[0] ?? '')?.[1];
  return coerce(resources[0]?.object.spec?.general?.version ?? tag)?.version;
}

function changeInProgress({ set: { metadata, spec, status }, pods }: OldPool) {
  const unsettled = pods.filter(
    (pod) =>
      pod.metadata.deletionTimestamp ||
      conditionOf(pod, 'Ready')?.status !== 'True' ||
      pod.metadata.labels?.[POD_REVISION] !== status?.updateRevision,
  );
  const names = listed(unsettled.map((pod) => pod.metadata.name));
  const cause = compact([
    metadata.deletionTimestamp && 'it is being deleted',
    status?.observedGeneration !== metadata.generation && 'it has just been edited',
    pods.length !== spec?.replicas && `it has ${pods.length} of ${spec?.replicas} pods`,
    names && `it waits for ${names} to be ready on its latest template`,
  ])[0];
  return cause && `A change of StatefulSet ${metadata.name} is in progress: ${cause}. Let that finish first.`;
}

/** The operator would replace such a claim with an empty one that is like the template. */
function unlikeTemplate({ set, claims }: OldPool) {
  const { storageClass, accessModes } = readClaimTemplate(set) ?? {};
  const unlike = claims.filter(
    ({ spec }) =>
      (storageClass !== undefined && spec?.storageClassName !== storageClass) ||
      !sameModes(spec?.accessModes, accessModes),
  );
  const names = listed(unlike.map(({ metadata }) => metadata.name));
  return (
    names &&
    `Claim ${names} has another storage class or other access modes than the template of StatefulSet ${set.metadata.name}. Make them alike first.`
  );
}

function poolObstacles(cluster: string, source: Source, pool: OldPool) {
  const { set, name, container, settings } = pool;
  const subject = `StatefulSet ${set.metadata.name}`;
  const version = versionOf(source, pool);
  const dataPath = `${pool.home}/data`;
  const mount = container?.volumeMounts?.find(({ mountPath }) => mountPath === dataPath);
  const [claim, ...moreClaims] = set.spec?.volumeClaimTemplates ?? [];
  const volume = set.spec?.template.spec?.volumes?.find((one) => one.name === mount?.name);
  const isUsual = claim ? mount?.name === claim.metadata?.name && !mount?.subPath : !mount || !!volume?.emptyDir;
  return [
    !name &&
      `${subject} is not named ${cluster}-<pool>, so its pods and claims could not keep their names. ${BY_SNAPSHOT}`,
    !container && `${subject} has no container named ${NODE_CONTAINER}. ${BY_SNAPSHOT}`,
    version &&
      lt(version, OLDEST_VERSION) &&
      `${subject} runs OpenSearch ${version}. Upgrade it to ${OLDEST_VERSION} or later first.`,
    container &&
      (!isUsual || moreClaims.length > 0 || (settings['path.data'] ?? dataPath) !== dataPath) &&
      `${subject} keeps its data elsewhere than in one claim or emptyDir at ${dataPath}. ${BY_SNAPSHOT}`,
    container &&
      settings['cluster.name'] !== cluster &&
      `The nodes of ${subject} have another cluster.name than ${cluster}. ${BY_SNAPSHOT}`,
    Number(settings['transport.port'] ?? TRANSPORT_PORT) !== TRANSPORT_PORT &&
      `The nodes of ${subject} have another transport.port than ${TRANSPORT_PORT}. ${BY_SNAPSHOT}`,
    unlikeTemplate(pool),
    changeInProgress(pool),
  ];
}

function resourceObstacles({ resources: [first], operators }: Source) {
  const { status = {}, metadata } = first?.object ?? {};
  const isSettled = status.phase === 'RUNNING' && status.initialized === true;
  return [
    operators.length > 0 &&
      `The old operator, Deployment ${listed(operators)}, still reconciles this namespace. Scale it to zero and delete its ValidatingWebhookConfiguration, or take the namespace out of its --watch-namespace.`,
    first &&
      !isSettled &&
      'The old operator has not finished forming or upgrading this cluster. Let that finish first.',
    metadata?.finalizers?.includes('foregroundDeletion') && 'The old resource is being deleted with all that it owns.',
  ];
}

/** The obstacles that no manifest of ours could remove. */
export const sourceObstacles = (cluster: string, source: Source) =>
  compact([...resourceObstacles(source), ...source.pools.flatMap((pool) => poolObstacles(cluster, source, pool))]);

function poolMismatches({ spec }: Cluster, source: Source, old: OldPool, pool: PoolSpec) {
  const { set } = old;
  const must = (field: string, value: unknown) => `Pool ${pool.component} needs ${field} ${JSON.stringify(value)}.`;
  const claim = readClaimTemplate(set);
  const claimName = set.spec?.volumeClaimTemplates?.[0]?.metadata?.name ?? DATA_VOLUME;
  const version = versionOf(source, old);
  // The chart's Services select the nodes by these labels, and the old nodes find the managers through one of them.
  const selector = source.from === 'Helm' ? (set.spec?.selector.matchLabels ?? {}) : {};
  return [
    version && version !== spec.general.version && `spec.general.version must be ${version}, which the nodes run.`,
    old.secured !== securityEnabled(spec.security) && `spec.security.enabled must be ${old.secured}.`,
    pool.replicas !== set.spec?.replicas && must('replicas', set.spec?.replicas),
    !isEqual(pool.roles, old.roles) && must('the roles', old.roles),
    !claim && !pool.persistence?.emptyDir && must('persistence.emptyDir', {}),
    claim && !sameShape(shapeOf(claim), shapeOf(claimTemplate(pool))) && must('claims like its present ones:', claim),
    claim && claimName !== dataVolumeOf(pool) && must('persistence.pvc.name', claimName),
    Object.entries(selector).some(([label, value]) => pool.labels?.[label] !== value) && must('the labels', selector),
  ];
}

function serviceMismatches(cluster: Cluster, { dependents }: Source) {
  const old = ofKind(dependents, services);
  const isHeadless = ({ spec }: { spec?: { clusterIP?: string } }) => spec?.clusterIP === 'None';
  const names = old.filter((service) => !isHeadless(service)).map(({ metadata }) => metadata.name);
  const pools = cluster.spec.nodePools.map(({ component }) => component);
  const clashes = renderServices(cluster, { pools, onlyManagers: false }).filter((ours) =>
    old.some((theirs) => theirs.metadata.name === ours.metadata.name && isHeadless(theirs) !== isHeadless(ours)),
  );
  const { httpPort } = cluster.spec.general;
  const ports = old.find(({ metadata }) => metadata.name === serviceName(cluster))?.spec?.ports;
  return [
    !names.includes(serviceName(cluster)) &&
      `spec.general.serviceName must name the Service that clients use: ${listed(names) || 'there is none'}.`,
    ports?.every(({ port }) => port !== httpPort) &&
      `Service ${serviceName(cluster)} has no port ${httpPort}: set spec.general.httpPort.`,
    ...clashes.map(({ metadata }) => `Service ${metadata.name} would have to gain or lose its cluster IP.`),
  ];
}

/** The spec must describe the cluster as it runs. Anything else can be changed once it has been adopted. */
export function specObstacles(cluster: Cluster, source: Source) {
  const { nodePools, restoreFrom, hibernate, standby, remoteClusters, allowRemoteClusters } = cluster.spec;
  const extra = nodePools.filter(({ component }) => !source.pools.some(({ name }) => name === component));
  const ofPools = source.pools.flatMap((old) => {
    const pool = nodePools.find(({ component }) => component === old.name);
    return pool ? poolMismatches(cluster, source, old, pool) : [old.name && `The spec lacks the pool ${old.name}.`];
  });
  return [
    ...new Set(
      compact([
        ...ofPools,
        ...extra.map(({ component }) => `The running cluster has no pool ${component}. Add it afterwards.`),
        ...serviceMismatches(cluster, source),
        (restoreFrom ?? hibernate) && 'Neither spec.restoreFrom nor spec.hibernate can be set.',
        standby && 'A running cluster cannot become a standby. Remove spec.standby.',
        (remoteClusters?.length || allowRemoteClusters?.length) &&
          'Add links to other clusters once the adoption is complete.',
      ]),
    ),
  ];
}
