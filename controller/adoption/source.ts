/** Finds a cluster that somebody else runs, with all that belongs to it. It only reads, so the plugin uses it too. */
import { maxBy, uniq } from 'es-toolkit';
import type { AdoptSpec } from '../../shared/api/cluster/adoption.ts';
import { ignoreStatus, type Kind, type Kubernetes, type Ref } from '../../shared/kubernetes/api.ts';
import type { Resource, Stored } from '../../shared/kubernetes/api.ts';
import * as kinds from '../../shared/kubernetes/kinds.ts';
import { type OldPool, readOldPool } from './old-pool.ts';
import { CLUSTER_LABELS, type Found, listFound, theirClusters, type TheirResource } from './their-kinds.ts';

export interface Release {
  name: string;
  /** The Secret with its latest revision. */
  secret?: Stored<kinds.Secret>;
}

export interface Source {
  from: AdoptSpec['from'];
  pools: OldPool[];
  /** The cluster resources of the opensearch.org operator. */
  resources: Found<TheirResource>[];
  /** What those resources own, or the Services and budgets of the Helm releases. */
  dependents: Found[];
  releases: Release[];
  /** The Deployments of that operator that run and watch this namespace, as `namespace/name`. */
  operators: string[];
}

const { budgets, claims, configMaps, deployments, jobs, pods, secrets, serviceMonitors, services, statefulSets } =
  kinds;

export const ofKind = <T extends Resource>(found: Found[], kind: Kind<T>) =>
  found.filter((one) => one.kind.kind === kind.kind).map(({ object }) => object as Stored<T>);

const isOfOperator = (name: string, { metadata }: Stored<Resource>) =>
  CLUSTER_LABELS.some((label) => metadata.labels?.[label] === name);

/** Argo CD renders the chart without Helm, so this does not ask for Helm's own annotations. */
const isOfChart = (name: string, { metadata, spec }: Stored<kinds.StatefulSet>) =>
  !!metadata.labels?.['helm.sh/chart'] &&
  !!spec?.template.spec?.containers.some(({ env }) =>
    env?.some((variable) => variable.name === 'cluster.name' && variable.value === name),
  );

/** Where it may not look, it finds none. The controller also asks the old operator itself, in `probe.ts`. */
async function runningOperators(kubernetes: Kubernetes, namespace: string) {
  const all = await kubernetes.list(deployments, undefined).catch(ignoreStatus(403));
  function watches({ image = '', args = [] }: kinds.Container) {
    const watched = /--watch-namespace[= ](\S+)/.exec(args.join(' '))?.[1]?.split(',');
    return /(^|\/)opensearch(-k8s)?-operator([:@]|$)/.test(image) && (watched?.includes(namespace) ?? true);
  }
  return (all ?? [])
    .filter(({ spec, status }) => (spec?.replicas || status?.replicas) && spec?.template.spec?.containers.some(watches))
    .map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
}

function releasesOf(sets: Stored<kinds.StatefulSet>[], all: Stored<kinds.Secret>[]): Release[] {
  const names = uniq(sets.flatMap(({ metadata }) => metadata.annotations?.['meta.helm.sh/release-name'] ?? []));
  return names.map((name) => {
    const revisions = all.filter(({ metadata: { labels } }) => labels?.owner === 'helm' && labels.name === name);
    return { name, secret: maxBy(revisions, ({ metadata }) => Number(metadata.labels?.version)) };
  });
}

/** Without `from`, it looks for both. */
export async function findSource(
  kubernetes: Kubernetes,
  { name, namespace }: Required<Ref>,
  from?: AdoptSpec['from'],
): Promise<Source | undefined> {
  const allSets = await kubernetes.list(statefulSets, namespace);
  const ofOperator = from === 'Helm' ? [] : allSets.filter((set) => isOfOperator(name, set));
  const ofChart = from === 'Operator' ? [] : allSets.filter((set) => isOfChart(name, set));
  const sets = ofOperator.length > 0 ? ofOperator : ofChart;
  if (sets.length === 0) return undefined;

  const others: Kind<Resource>[] = [budgets, claims, configMaps, pods, secrets, services];
  if (ofOperator.length > 0) others.push(deployments, jobs, serviceMonitors);
  const all = await listFound(kubernetes, others, namespace);
  const contents = {
    pods: ofKind(all, pods),
    claims: ofKind(all, claims),
    secrets: ofKind(all, secrets),
    configMaps: ofKind(all, configMaps),
  };
  const pools = sets.map((set) => readOldPool(name, set, contents));
  if (ofOperator.length === 0) {
    const isOfRelease = ({ object: { metadata } }: Found) =>
      sets.some(({ spec }) =>
        Object.entries(spec?.selector.matchLabels ?? {}).every(([label, value]) => metadata.labels?.[label] === value),
      );
    const dependents = all.filter(({ kind }) => kind === services || kind === budgets).filter(isOfRelease);
    const releases = releasesOf(sets, contents.secrets);
    return { from: 'Helm', pools, resources: [], dependents, releases, operators: [] };
  }
  const resources = await theirClusters(kubernetes, { name, namespace });
  const isOwned = ({ metadata }: Stored<Resource>) =>
    metadata.ownerReferences?.some(({ uid }) => resources.some(({ object }) => object.metadata.uid === uid));
  const isExposure = ({ kind, object }: Found) => (kind === services || kind === budgets) && isOfOperator(name, object);
  const dependents = all.filter((one) => isOwned(one.object) || isExposure(one));
  const operators = await runningOperators(kubernetes, namespace);
  return { from: 'Operator', pools, resources, dependents, releases: [], operators };
}

/** The UIDs of all that an adoption takes over or replaces. */
export const uidsOf = ({ pools, dependents }: Source) =>
  new Set(
    [...pools.flatMap(({ set, pods }) => [set, ...pods]), ...dependents.map(({ object }) => object)].map(
      ({ metadata }) => metadata.uid,
    ),
  );
