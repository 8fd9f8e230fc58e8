/** An adoption's steps. The planner cannot work them out before the old cluster's objects are ours. */
import { sortBy } from 'es-toolkit';
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import type { ClusterStatus } from '../../../shared/api/cluster/status.ts';
import type { Source } from '../../adoption/source.ts';
import type { PreviewResult, Step } from './preview.ts';

const HELD = 'No node is restarted while spec.adopt.hold or spec.adopt.undo is set.';

export function previewAdoption(
  result: PreviewResult,
  { spec }: Cluster,
  source: Source,
  unknown: (what: string) => void,
) {
  const restarts = sortBy(source.pools, [({ roles }) => roles.includes('cluster_manager')]).map(
    ({ name, pods, claims }): Step => ({
      action: claims.length > 0 ? 'Restart' : 'Replace',
      pool: name,
      nodes: pods.map(({ metadata }) => metadata.name).sort(),
      message: 'one at a time, to our pod template',
      unsteered: 'Searches cannot be steered away from old nodes, so a few may fail.',
    }),
  );
  result.steps = [{ action: 'Run', job: 'adopt' }, ...(spec.adopt?.hold ? [] : restarts)];
  result.notes.push('It adopts the running cluster of this name, with its data.', ...(spec.adopt?.hold ? [HELD] : []));
  unknown(
    "Whether old and new nodes accept each other's certificates, and which indices are unavailable during a restart.",
  );
  return undefined;
}

/** Adds a note if it is. */
export function isHeld({ notes }: PreviewResult, { spec: { adopt } }: Cluster, { adoption }: ClusterStatus) {
  const held = !!(adopt?.hold || adopt?.undo) && adoption !== 'Complete';
  if (held) notes.push(HELD);
  return held;
}
