/**
 * A backup tool or an export brings a request back with its annotations, but with a new UID and without its status.
 * So each request is annotated with its own UID before anything is done for it, and one that bears another is a copy.
 * That holds for a copy of a pending request too: the original may have run after the copy was made.
 */
import * as z from 'zod';
import type { OneOffResource, OneOffStatus } from '../../../shared/api/one-off.ts';
import { parseJson } from '../../../shared/json.ts';
import type { Kind, Stored } from '../../../shared/kubernetes/api.ts';
import { annotations, LAST_APPLIED } from '../../../shared/names.ts';
import type { Context } from '../../runtime/context.ts';

export type StoredRequest = Stored<OneOffResource>;

const VELERO_LABEL = 'velero.io/restore-name';

const manifest = z.object({
  metadata: z.object({ uid: z.string().optional() }).optional(),
  spec: z.looseObject({}).optional(),
  status: z.object({ phase: z.string().optional() }).optional(),
});

/** What `kubectl apply` was last given, including the fields that the API server drops. */
export const lastApplied = ({ metadata }: StoredRequest) =>
  parseJson(manifest, metadata.annotations?.[LAST_APPLIED]) ?? {};

/** A backup or export that is older than the annotation is known by what its tool leaves behind. */
function originOf(request: StoredRequest) {
  const { uid, labels, creationTimestamp } = request.metadata;
  const annotated = request.metadata.annotations?.[annotations.requestUid];
  if (annotated) return annotated;
  const { startTime = '' } = (request.status ?? {}) as OneOffStatus;
  if (Date.parse(startTime) >= Date.parse(creationTimestamp)) return uid;
  const { metadata, status } = lastApplied(request);
  return metadata?.uid || ((labels?.[VELERO_LABEL] ?? status?.phase) ? 'unknown' : uid);
}

export const COPY_ADVICE = `this is a copy, from a backup or an export, of a request that may have run already. To run it, delete it and apply a manifest without the UID, the status, Velero's labels and the annotation ${annotations.requestUid}.`;

export const isCopy = (request: StoredRequest) => originOf(request) !== request.metadata.uid;

/** Also puts the annotation back after `kubectl replace` has dropped it. Gives the resource as it then is. */
export async function annotateOrigin({ kubernetes }: Context, kind: Kind<OneOffResource>, request: StoredRequest) {
  const { metadata } = request;
  if (metadata.annotations?.[annotations.requestUid]) return request;
  const annotated = { [annotations.requestUid]: originOf(request) };
  return kubernetes.patch(kind, metadata, { metadata: { uid: metadata.uid, annotations: annotated } });
}
