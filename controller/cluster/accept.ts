import { compact, union } from 'es-toolkit';
import * as z from 'zod';
import type { Cluster, OpenSearchCluster } from '../../shared/api/cluster/resource.ts';
import { clusterSpec } from '../../shared/api/cluster/spec.ts';
import { splitNames } from '../../shared/contracts/cluster-state.ts';
import { inexactValues } from '../../shared/exact-values.ts';
import type { Stored } from '../../shared/kubernetes/api.ts';
import { claims, configMaps, statefulSets } from '../../shared/kubernetes/kinds.ts';
import { acceptedSpecName } from '../../shared/names.ts';
import { listed, type Reason, stalled } from '../../shared/reason.ts';
import { problemOf, problemsIn, ReasonError } from '../../shared/reconcile/errors.ts';
import { sourceToAdopt } from '../adoption/begin.ts';
import { type Source, uidsOf } from '../adoption/source.ts';
import type { Context } from '../runtime/context.ts';
import { cachedIn, ofPools, ownedMetadata } from '../runtime/metadata.ts';
import { conflictsIn, subjectsIn } from '../workloads/render/conflicts.ts';
import { adoptionStageOf } from './adoption.ts';
import { takenNames } from './free-names.ts';
import { misnamedClaims, retains } from './ownership.ts';
import { mountedRepositoryIssues } from './mounted-repositories.ts';
import { statusOf } from './status.ts';

const SPEC = 'spec.json';

/** The conflicts of every spec that was accepted, so that any of those specs can be put back. */
const TOLERATED = 'tolerated';

export interface Accepted {
  cluster: Cluster;
  /** `cluster.spec.paused` is also set while the spec is invalid. Certificates are then still renewed. */
  pausedByUser: boolean;
  problems: Reason[];
  /** See `Observed.incomplete`. */
  incomplete: Reason[];
  /** The running cluster that `spec.adopt` asks for, until it has been taken over. */
  source?: Source;
}

const pausing = z.object({ paused: z.literal(true) });

/**
 * Parses the spec. The CRD cannot check everything, such as a time zone's name. With such an error the cluster is
 * paused on its last good spec, so that a restart in progress is still cleaned up and health is still followed.
 */
export async function accept(context: Context, resource: Stored<OpenSearchCluster>): Promise<Accepted> {
  const { name, namespace, uid, generation = 0 } = resource.metadata;
  const identity = { name, namespace, uid, generation };
  const { [SPEC]: stored, [TOLERATED]: kept } =
    cachedIn(context, configMaps, identity, acceptedSpecName(name))?.data ?? {};
  const last = stored === undefined ? undefined : clusterSpec.safeParse(JSON.parse(stored)).data;
  const { data: spec, error } = clusterSpec.safeParse(resource.spec);
  // A resource that comes back to its volumes, from Git or a backup, has run with this spec.
  const earlier = last ?? (ofPools(context, claims, identity).length > 0 ? spec : undefined);
  const tolerated = union(splitNames(kept), earlier ? subjectsIn({ ...identity, spec: earlier }) : []);
  // Not part of the schema, which must go on accepting whatever spec was stored as the last good one.
  const issues = spec
    ? [
        ...inexactValues(resource.spec),
        ...conflictsIn({ ...identity, spec }, tolerated),
        ...(last ? mountedRepositoryIssues(last, spec, statusOf(resource).mounted) : []),
      ]
    : error.issues;
  if (spec && issues.length === 0) {
    const cluster = { ...identity, spec };
    const status = statusOf(resource);
    const stage = adoptionStageOf(context, cluster, status, !!spec.adopt);
    const source =
      stage === 'Checking' && spec.adopt && !spec.adopt.undo ? await sourceToAdopt(context, cluster) : undefined;
    // In the other stages, its names have been checked, or it is giving them up.
    const isMidway = stage === 'Checking' ? spec.adopt?.undo : stage && stage !== 'Complete';
    const isNew = !isMidway && !status.clusterUUID && ofPools(context, statefulSets, cluster).length === 0;
    const taken = await takenNames(context, { ...cluster, adopted: source && uidsOf(source) }, isNew).catch(problemOf);
    // Nothing at all is written for a new cluster whose names may be somebody else's.
    if (taken && isNew) throw new ReasonError(taken);
    const copy = {
      metadata: ownedMetadata(cluster, acceptedSpecName(name)),
      data: {
        [SPEC]: JSON.stringify(resource.spec),
        ...(tolerated.length > 0 && { [TOLERATED]: tolerated.join(',') }),
      },
    };
    const problems = await problemsIn(taken ? [] : [() => context.ensure(configMaps, copy)]);
    return {
      cluster,
      pausedByUser: spec.paused,
      problems,
      incomplete: [...compact([taken]), ...misnamedClaims(context, cluster)],
      source,
    };
  }
  const details = listed(issues.map(({ path, message }) => `spec.${path.join('.')}: ${message}`));
  const problem = stalled(
    'InvalidSpec',
    `The spec is invalid. The operator applies no changes until you fix it. ${details}`,
  );
  if (!last) throw new ReasonError(problem);
  const deletionPolicy = retains(resource) ? 'Retain' : last.deletionPolicy;
  return {
    cluster: { ...identity, spec: { ...last, paused: true, deletionPolicy } },
    pausedByUser: last.paused || pausing.safeParse(resource.spec).success,
    problems: [problem],
    incomplete: [],
  };
}
