import { groupBy } from 'es-toolkit';
import type { Cluster } from '../../../shared/cluster/resource.ts';
import type { ClusterSpec, PoolSpec } from '../../../shared/cluster/spec.ts';
import { digest } from '../../../shared/digest.ts';
import type { Container } from '../../../shared/kubernetes/kinds.ts';

export interface Followed {
  kind: 'Secret' | 'ConfigMap';
  name: string;
  /** A change to its data restarts the nodes. */
  restarts: boolean;
  /** Pods start without it. */
  optional: boolean;
}

type Reference = { name?: string; optional?: boolean } | undefined;
type AdditionalVolume = NonNullable<ClusterSpec['general']['additionalVolumes']>[number];

export const followedKey = ({ kind, name }: Pick<Followed, 'kind' | 'name'>) => `${kind}/${name}`;

const follow = (kind: Followed['kind'], reference: Reference, restarts: boolean): Followed[] =>
  reference?.name ? [{ kind, name: reference.name, restarts, optional: reference.optional ?? false }] : [];

const followEither = (secret: Reference, configMap: Reference, restarts = false) => [
  ...follow('Secret', secret, restarts),
  ...follow('ConfigMap', configMap, restarts),
];

export const ofVolume = ({ secret, configMap, projected, restartPods }: AdditionalVolume) => [
  ...followEither({ name: secret?.secretName, optional: secret?.optional }, configMap, restartPods),
  ...(projected?.sources ?? []).flatMap((source) => followEither(source.secret, source.configMap, restartPods)),
];

const ofEnvironment = ({ env = [], envFrom = [] }: Pick<Container, 'env' | 'envFrom'>) => [
  ...env.flatMap(({ valueFrom }) => followEither(valueFrom?.secretKeyRef, valueFrom?.configMapKeyRef)),
  ...envFrom.flatMap(({ secretRef, configMapRef }) => followEither(secretRef, configMapRef)),
];

const ofPool = ({ env, initContainers = [], sidecarContainers = [] }: PoolSpec) =>
  [{ env }, ...initContainers, ...sidecarContainers].flatMap(ofEnvironment);

/** The user's Secrets and ConfigMaps that node pods need, each once. */
export function followedObjects({ spec: { general, nodePools } }: Cluster): Followed[] {
  const uses = [
    ...(general.keystore ?? []).flatMap(({ secret }) => follow('Secret', secret, true)),
    ...(general.additionalVolumes ?? []).flatMap(ofVolume),
    ...nodePools.flatMap(ofPool),
  ];
  return Object.values(groupBy(uses, followedKey)).map((same) =>
    same.reduce((a, b) => ({ ...a, restarts: a.restarts || b.restarts, optional: a.optional && b.optional })),
  );
}

/** Salted, so that equal secrets in two clusters do not show as equal and no table of digests can be prepared. */
export const fingerprint = (
  cluster: Pick<Cluster, 'uid'>,
  { data = {}, binaryData = {} }: { data?: Record<string, string>; binaryData?: Record<string, string> },
) => digest([cluster.uid, data, binaryData], 32);
