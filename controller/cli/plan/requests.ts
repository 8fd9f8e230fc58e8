/** What a new operation, snapshot or restore would do. Its steps depend on the cluster's state when its turn comes. */
import * as z from 'zod';
import { restoreDefinition, restoreSpec } from '../../../shared/api/backup/restore.ts';
import type { ClusterSpec } from '../../../shared/api/cluster/spec.ts';
import type { ClusterStatus } from '../../../shared/api/cluster/status.ts';
import { operationDefinition } from '../../../shared/api/operation/resource.ts';
import { operationSpec } from '../../../shared/api/operation/spec.ts';
import { stalled } from '../../../shared/reason.ts';
import { whyNotMountable } from '../../resources/backup/mounts.ts';
import { COPY_ADVICE, isCopy } from '../../resources/one-off/origin.ts';
import type { DryRun, StoredResource } from './dry-run.ts';
import { type Planned, previewRehearsal } from './rehearsal.ts';
import type { ResourceResult } from './resources.ts';

type Effects = Partial<ResourceResult>;

function ofOperation(spec: z.output<typeof operationSpec>, run: DryRun, cluster?: Planned): Effects {
  const { type, waive, snapshots, rehearseUpgrade } = spec;
  if (rehearseUpgrade && cluster) return previewRehearsal(run, cluster, rehearseUpgrade);
  if (type === 'DeleteSnapshot') return { deletes: `Snapshot ${snapshots?.name} is deleted.` };
  if (type === 'Promote') run.outcome.notes.push('The standby accepts writes, and never follows its repository again.');
  if (type !== 'Restart' && type !== 'Replace' && type !== 'Drill') return {};
  run.unknown(
    'The steps of this operation, and what is unavailable in them. The operator decides when its turn comes.',
  );
  const risk = type === 'Drill' ? 'The drill kills nodes' : waive?.length && `It waives ${waive.join(', ')}`;
  return { disruption: true, outage: risk ? `${risk}, so indices may be unavailable.` : undefined };
}

const ofRestore = ({ replaceExisting }: z.output<typeof restoreSpec>): Effects =>
  replaceExisting ? { deletes: "The snapshot's indices replace the live indices of the same names." } : {};

/** Adds what a new restore with `searchable` needs of its cluster, as that will be after the apply. */
export function checkMount({ definition, resource, outcome }: DryRun, spec: ClusterSpec, status: ClusterStatus) {
  if (definition !== restoreDefinition || !restoreSpec.safeParse(resource?.spec).data?.searchable) return;
  outcome.notes.push('The indices are mounted read-only on warm nodes, and the snapshot stays their only copy.');
  const hold = whyNotMountable(spec, status);
  if (hold?.stalled) outcome.refusal = hold;
  else if (hold) outcome.notes.push(hold.message);
}

export function previewRequest(run: DryRun, resource: StoredResource, cluster?: Planned): Effects {
  if (isCopy(resource)) return { refusal: stalled('Copied', `It would do nothing: ${COPY_ADVICE}`) };
  const { error } = run.definition.spec.safeParse(resource.spec);
  if (error) return { refusal: stalled('InvalidSpec', z.prettifyError(error)) };
  return {
    action: 'Run',
    ...(run.definition === operationDefinition && ofOperation(operationSpec.parse(resource.spec), run, cluster)),
    ...(run.definition === restoreDefinition && ofRestore(restoreSpec.parse(resource.spec))),
  };
}
