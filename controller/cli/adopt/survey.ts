/** Finds a cluster, drafts its manifests, and collects whatever stands in the way. It changes nothing. */
import { compact, uniq } from 'es-toolkit';
import { clusters } from '../../../shared/api/cluster/resource.ts';
import { clusterSpec } from '../../../shared/api/cluster/spec.ts';
import { hasStatus, type Kind, type Manifest, type Ref, type Resource } from '../../../shared/kubernetes/api.ts';
import { secrets } from '../../../shared/kubernetes/kinds.ts';
import { secretObstacles } from '../../adoption/begin.ts';
import { sourceObstacles, specObstacles } from '../../adoption/obstacles.ts';
import { findSource, type Source } from '../../adoption/source.ts';
import { theirObjects } from '../../adoption/their-kinds.ts';
import { conflictsIn } from '../../workloads/render/conflicts.ts';
import type { Session } from '../session.ts';
import type { Draft, Ours } from './draft.ts';
import { draftFromChart } from './from-chart.ts';
import { draftFromOperator } from './from-operator.ts';

export interface Survey extends Draft {
  source: Source;
}

/** What the controller would say of the manifest. */
function manifestObstacles({ metadata, spec: given }: Ours, source: Source) {
  const { data: spec, error } = clusterSpec.safeParse(given);
  const cluster = spec && { ...metadata, uid: '', generation: 1, spec };
  const issues = cluster ? conflictsIn(cluster) : (error?.issues ?? []);
  const refused = issues.map(({ path, message }) => `spec.${path.join('.')}: ${message}`);
  return [...refused, ...(cluster ? specObstacles(cluster, source) : [])];
}

async function rejection({ kubernetes }: Session, kind: Kind<Resource>, manifest: Manifest<Resource>) {
  try {
    await kubernetes.dryRun(kind, manifest);
    return undefined;
  } catch (error) {
    if (!hasStatus(error, 400, 403, 404, 422, 500)) throw error;
    const cause = error.status === 404 ? 'its CRD is missing. Install this operator first.' : error.message;
    return `The API server refuses ${kind.kind} ${manifest.metadata.name}: ${cause}`;
  }
}

export async function survey(session: Session, ref: Required<Ref>, hold: boolean | undefined): Promise<Survey> {
  const { kubernetes, namespace } = session;
  const source = await findSource(kubernetes, ref);
  if (!source)
    throw new Error(
      `Namespace ${namespace} has no cluster named "${ref.name}" of the opensearch.org operator, and no Helm release with that clusterName.`,
    );
  const allSecrets = await kubernetes.list(secrets, namespace);
  const draft =
    source.from === 'Helm'
      ? draftFromChart(ref, source, allSecrets)
      : draftFromOperator(source, await theirObjects(kubernetes, ref), allSecrets);
  const adopt = { from: source.from, ...(hold && { hold }) };
  const cluster = draft.cluster && { ...draft.cluster, spec: { adopt, ...draft.cluster.spec } };
  const ofSource = [...sourceObstacles(ref.name, source), ...secretObstacles(source)];
  // What follows from an earlier obstacle would only hide it.
  const ofDraft = secretObstacles(source).length > 0 ? [] : draft.obstacles;
  const obstacles = [...ofSource, ...ofDraft];
  if (cluster && obstacles.length === 0) obstacles.push(...manifestObstacles(cluster, source));
  if (cluster && obstacles.length === 0) {
    const copies = draft.secrets.map((manifest) => ({ kind: secrets, manifest }));
    for (const { kind, manifest } of [{ kind: clusters, manifest: cluster }, ...draft.objects, ...copies])
      obstacles.push(...compact([await rejection(session, kind, manifest)]));
  }
  return { ...draft, source, cluster, obstacles: uniq(obstacles) };
}
