/** What a rehearsal of an upgrade would create, or why it would be refused. */
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import type { ClusterStatus } from '../../../shared/api/cluster/status.ts';
import type { RehearsalSpec } from '../../../shared/api/operation/rehearsal.ts';
import { newImageOf, repositoryFor } from '../../resources/rehearsal/copy-spec.ts';
import { refusalOf } from '../../resources/rehearsal/refusal.ts';
import type { DryRun, Outcome } from './dry-run.ts';

/** A cluster as it will be after the apply, with the status that it has now. */
export interface Planned {
  cluster: Cluster;
  status: ClusterStatus;
}

export function previewRehearsal(
  run: DryRun,
  { cluster, status }: Planned,
  rehearsal: RehearsalSpec,
): Partial<Outcome> {
  const refusal = refusalOf(cluster, rehearsal, status);
  if (refusal) return { refusal };
  const { name, spec } = cluster;
  const end = rehearsal.keep ? 'The last copy stays until you delete the operation.' : 'Both are deleted afterwards.';
  run.unknown(
    "The size of the copies' volumes, which follows the snapshot's, and whether Kubernetes accepts the copies.",
  );
  return {
    notes: [
      `It takes a snapshot in repository ${repositoryFor(spec, rehearsal)?.name}, and stops no node of cluster ${name}.`,
      `It starts a copy of one node on ${spec.general.version}, and then one from ${newImageOf(cluster, rehearsal)}. ${end}`,
    ],
  };
}
