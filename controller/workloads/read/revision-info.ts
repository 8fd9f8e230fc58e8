import { attempt } from 'es-toolkit';
import * as z from 'zod';
import { hasWarmRole } from '../../../shared/api/cluster/warm-role.ts';
import type { PodTemplate } from '../../../shared/kubernetes/kinds.ts';
import { bytes } from '../../../shared/kubernetes/quantity.ts';
import { annotations, labels } from '../../../shared/names.ts';
import type { ClaimShape, RevisionInfo } from '../../../shared/planning/model.ts';
import type { Revision } from '../render/revision.ts';
import type { ClaimTemplate } from '../render/stateful-set.ts';

const storedInfo = z.object({
  specDigest: z.string().optional(),
  version: z.string(),
  manager: z.boolean(),
  data: z.boolean(),
  specialised: z.boolean().optional(),
  warm: z.boolean().optional(),
  awareness: z.array(z.string()).optional(),
  volume: z.string(),
});

export function revisionInfoOf({ id, specDigest, version, roles, awareness, volume }: Revision): RevisionInfo {
  const specialised = !roles.includes('data') && (roles.includes('search') || roles.includes('warm'));
  return {
    id,
    ...(specDigest && { specDigest }),
    version,
    manager: roles.includes('cluster_manager'),
    data: specialised || roles.includes('data'),
    ...(specialised && { specialised }),
    ...(hasWarmRole(roles, version) && { warm: true }),
    ...(awareness && { awareness }),
    volume,
  };
}

/** A pod carries what the planner must know of its revision, so that it is understood even if the revision's ConfigMap is lost. */
export function withRevisionInfo(revision: Revision): Revision {
  const { metadata, spec } = revision.template;
  const info = JSON.stringify(storedInfo.parse(revisionInfoOf(revision)));
  const annotated = { ...metadata, annotations: { ...metadata?.annotations, [annotations.traits]: info } };
  return { ...revision, template: { metadata: annotated, spec } };
}

export const readRevisionInfo = ({ metadata }: PodTemplate = {}): RevisionInfo => ({
  id: metadata?.labels?.[labels.revision] ?? '',
  ...storedInfo.parse(JSON.parse(metadata?.annotations?.[annotations.traits] ?? '{}')),
});

/** False for a pod or template that has our labels, but that the operator did not make or that somebody has edited. */
export const hasRevisionInfo = (template?: PodTemplate) => !attempt(() => readRevisionInfo(template))[0];

export const shapeOf = (claim?: ClaimTemplate): ClaimShape | undefined =>
  claim && { bytes: bytes(claim.size), storageClass: claim.storageClass, accessModes: claim.accessModes };
