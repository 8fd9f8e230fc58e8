/** The plan for all the manifests that would be applied together. */
import { limitAsync, memoize } from 'es-toolkit';
import { clusters } from '../../../shared/api/cluster/resource.ts';
import type { Manifest } from '../manifest-file.ts';
import type { Session } from '../session.ts';
import { inNamespace, namedIn, type Ours, oursIn } from './applied.ts';
import { dryRun, refusalRedactor } from './dry-run.ts';
import { previewCluster, type PreviewResult } from './preview.ts';
import { previewPruning, prunedInputs } from './prune.ts';
import { previewResources, type ResourceResult } from './resources.ts';

const DRY_RUNS_AT_ONCE = 8;

export interface FolderPlan {
  clusters: PreviewResult[];
  /** The resources of our other kinds, and any that pruning would delete. */
  resources: ResourceResult[];
}

export interface Pruning {
  prune?: boolean;
  selector?: string;
}

export const changesCluster = ({ exists, changes, steps }: PreviewResult) =>
  !exists || changes.length + steps.length > 0;

export async function planManifests(session: Session, manifests: Manifest[], { prune, selector }: Pruning) {
  const ours = oursIn(session, manifests);
  if (ours.length === 0 && !prune)
    throw new Error(`The manifests hold no ${clusters.kind}, and no other kind of ours.`);
  const objects = manifests.map(({ value }) => value);
  const around = memoize(async (namespace: string) => {
    const beside = inNamespace(session, manifests, namespace);
    return { beside, pruned: selector ? await prunedInputs(session, namespace, beside, selector) : [] };
  });
  const tryOne = async (one: Ours) =>
    dryRun(session, one, await around(one.namespace), !!namedIn(objects, 'Namespace', one.namespace));
  const runs = await Promise.all(ours.map(limitAsync(tryOne, DRY_RUNS_AT_ONCE)));

  const previews: PreviewResult[] = [];
  const planned = runs.filter(({ definition }) => definition.kind.kind === clusters.kind);
  for (const run of planned) previews.push(await previewCluster(session, run, planned));
  const pruned = prune ? await previewPruning(session, manifests, runs, selector) : [];
  const resources = [...(await previewResources(session, runs, pruned)), ...pruned];
  const safe = refusalRedactor(ours.map(({ manifest }) => manifest));
  return { clusters: previews.map(safe), resources: resources.map(safe) } satisfies FolderPlan;
}
