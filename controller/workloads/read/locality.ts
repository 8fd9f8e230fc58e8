/** Reads from each claim's PersistentVolume whether its data is local to one Kubernetes node. */
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import { claims, persistentVolumes, type PersistentVolume } from '../../../shared/kubernetes/kinds.ts';
import type { Observed, ObservedClaim } from '../../../shared/planning/model.ts';
import type { Context } from '../../runtime/context.ts';
import { claimNameOf } from './objects.ts';
import type { NodeSelector } from './scheduling.ts';

/** A driver for local disks names the machine under a key of its own, such as `topology.topolvm.io/node`. */
const NAMES_A_MACHINE = /(host|node)[-_.]?(name|id)?$/i;

export const isLocal = ({ spec }: PersistentVolume) =>
  !!spec?.local ||
  (!!spec?.hostPath && !spec.nodeAffinity) ||
  !!spec?.nodeAffinity?.required?.nodeSelectorTerms.some(
    ({ matchFields = [], matchExpressions = [] }) =>
      matchFields.length > 0 ||
      matchExpressions.some(({ key, operator }) => operator === 'In' && NAMES_A_MACHINE.test(key)),
  );

const RETRY_MS = 60_000;

interface Volume {
  local: ObservedClaim['local'];
  /** The Kubernetes nodes that can mount it. */
  reach?: NodeSelector;
}

/** Keyed by the cached claim object, so that a result is dropped when the claim changes or is deleted. */
const results = new WeakMap<object, Volume & { until: number }>();

export async function volumeOf(context: Context, cluster: Cluster, { node, phase }: ObservedClaim) {
  const { cache, kubernetes } = context;
  if (phase !== 'Bound') return undefined;
  const claim = cache.get(claims, { name: claimNameOf(context, cluster, node), namespace: cluster.namespace });
  if (!claim?.spec?.volumeName) return undefined;
  const known = results.get(claim);
  if (known && Date.now() < known.until) return known;
  const volume = await kubernetes.get(persistentVolumes, { name: claim.spec.volumeName }).then(
    (found): Volume => ({ local: !!found && isLocal(found), reach: found?.spec?.nodeAffinity?.required }),
    (): Volume => ({ local: 'unknown' }),
  );
  results.set(claim, { ...volume, until: volume.local === 'unknown' ? Date.now() + RETRY_MS : Infinity });
  return volume;
}

export const withLocality = async (context: Context, cluster: Cluster, observed: Observed): Promise<Observed> => ({
  ...observed,
  claims: await Promise.all(
    observed.claims.map(async (claim) => ({ ...claim, local: (await volumeOf(context, cluster, claim))?.local })),
  ),
});
