/** Pods that a restart would mend although their revision stays, because a revision mounts Secrets as they are now. */
import type { ObservedPod } from './model.ts';
import type { Round } from './round.ts';
import type { Node } from './survey.ts';

const CERTIFICATE_MARGIN_MS = 7 * 24 * 3_600_000;

/** The end of the certificates that the node has loaded, unless they are the latest or it can reload them. */
export const oldCertificatesEnd = ({ desired }: Round, { startedAt, certificateExpiry }: ObservedPod) =>
  (startedAt !== undefined && startedAt < (desired.certificatesSince ?? Infinity) && certificateExpiry) || Infinity;

/** A pod that was rolled back may have filled its keystore from the very Secret that failed the canary. */
export function noteSuspects({ observed, record }: Round) {
  const ended = observed.record.failed && !record.failed;
  const suspects = observed.pods
    .filter(({ uid, everReady }) => !everReady && (ended || record.suspects?.includes(uid)))
    .map(({ uid }) => uid);
  record.suspects = suspects.length > 0 ? suspects : undefined;
}

export const isSuspect = ({ record }: Round, { pod }: Node) =>
  !!pod?.crashLooping && !!record.suspects?.includes(pod.uid);

/** Renewed certificates come with the spec's revision, which a rollback or a refused version holds back. */
export function needsCertificates(round: Round, { pod, pool }: Node) {
  const asked = pool.spec?.revision;
  if (!pod || !asked || asked.id === pool.target?.id || round.desired.certificatesSince === undefined) return false;
  return oldCertificatesEnd(round, pod) - round.observed.now < CERTIFICATE_MARGIN_MS;
}
