import { type Cluster, serviceName } from '../../../shared/api/cluster/resource.ts';
import type { PoolSpec } from '../../../shared/api/cluster/spec.ts';
import type { Manifest } from '../../../shared/kubernetes/api.ts';
import type { Claim, PodTemplate, StatefulSet } from '../../../shared/kubernetes/kinds.ts';
import { bytes } from '../../../shared/kubernetes/quantity.ts';
import {
  annotations as ourAnnotations,
  clusterLabels,
  DATA_VOLUME,
  HOST_GATE,
  labels,
  poolServiceName,
  statefulSetName,
} from '../../../shared/names.ts';
import { isOnHostPath } from '../../../shared/planning/pools/nodes.ts';
import { ownedMetadata, poolSelector, withoutOurs } from '../../runtime/metadata.ts';
import type { Revision } from './revision.ts';

export interface ClaimTemplate {
  size: string;
  storageClass?: string;
  accessModes: string[];
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
}

const UNITS = ['Ti', 'T', 'Gi', 'G', 'Mi', 'M', 'Ki', 'k'];

/** Normalizes a template, so that the one from the spec and the one that the API server stored compare equal. */
function canonical({ size, storageClass, accessModes, labels, annotations = {} }: ClaimTemplate): ClaimTemplate {
  const unit = UNITS.find((suffix) => bytes(size) % bytes(`1${suffix}`) === 0) ?? '';
  const theirLabels = withoutOurs(labels);
  return {
    size: `${bytes(size) / bytes(`1${unit}`)}${unit}`,
    accessModes,
    ...(storageClass !== undefined && { storageClass }),
    ...(Object.keys(theirLabels).length > 0 && { labels: theirLabels }),
    ...(Object.keys(annotations).length > 0 && { annotations }),
  };
}

export function claimTemplate({ diskSize, persistence }: PoolSpec): ClaimTemplate | undefined {
  if (persistence?.emptyDir ?? persistence?.hostPath) return undefined;
  return canonical({
    ...persistence?.pvc,
    size: diskSize,
    accessModes: persistence?.pvc?.accessModes ?? ['ReadWriteOnce'],
    annotations: { ...persistence?.pvc?.annotations, [ourAnnotations.diskSize]: String(bytes(diskSize)) },
  });
}

export function readClaimTemplate(statefulSet: StatefulSet): ClaimTemplate | undefined {
  const { metadata, spec } = statefulSet.spec?.volumeClaimTemplates?.[0] ?? {};
  const size = spec?.resources?.requests?.storage;
  if (!size) return undefined;
  return canonical({
    size,
    storageClass: spec.storageClassName,
    accessModes: spec.accessModes ?? [],
    labels: metadata?.labels,
    annotations: metadata?.annotations,
  });
}

export const renderClaim = (cluster: Cluster, pool: string, claim: ClaimTemplate, name = DATA_VOLUME): Claim => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: {
    name,
    labels: { ...claim.labels, ...clusterLabels(cluster.name), [labels.pool]: pool },
    annotations: claim.annotations,
  },
  spec: {
    accessModes: claim.accessModes,
    storageClassName: claim.storageClass,
    resources: { requests: { storage: claim.size } },
  },
});

/** The scheduling gate is not part of a revision, so that a pod of any revision returns to the host with its data. */
const gated = ({ metadata, spec }: PodTemplate): PodTemplate => ({
  metadata,
  spec: spec && { ...spec, schedulingGates: [{ name: HOST_GATE }] },
});

export const renderStatefulSet = (
  cluster: Cluster,
  { pool, template, volume, claimName }: Revision,
  { replicas, claim }: { replicas: number; claim?: ClaimTemplate },
): Manifest<StatefulSet> => ({
  apiVersion: 'apps/v1',
  kind: 'StatefulSet',
  metadata: ownedMetadata(cluster, statefulSetName(cluster.name, pool), { [labels.pool]: pool }),
  spec: {
    replicas,
    serviceName: poolServiceName(serviceName(cluster), pool),
    podManagementPolicy: 'Parallel',
    updateStrategy: { type: 'OnDelete' },
    selector: { matchLabels: poolSelector(cluster, pool) },
    template: isOnHostPath({ volume }) ? gated(template) : template,
    ...(claim && { volumeClaimTemplates: [renderClaim(cluster, pool, claim, claimName)] }),
  },
});
