/** Pods that a restart would fix although their revision stays, because a revision mounts Secrets as they are now. */
import type { ObservedPod, ServedCertificates } from '../model.ts';
import type { Node, PlanState, StageResult } from '../state.ts';
import { sameSpec } from './nodes.ts';

const CERTIFICATE_MARGIN_MS = 7 * 24 * 3_600_000;

/** A pod's annotation is as old as its revision, and its container may have started after a renewal. */
export const loadedAt = (served: ServedCertificates[], startedAt: number) =>
  served.findLast(({ since = 0 }) => since <= startedAt);

/** The end of the certificates that the node has loaded, unless they are the latest or it can reload them. */
export function oldCertificatesEnd(
  { desired: { served = [] } }: PlanState,
  { startedAt, certificateExpiry }: ObservedPod,
) {
  if (startedAt === undefined || certificateExpiry === undefined) return Infinity;
  const loaded = loadedAt(served, startedAt);
  if (!loaded) return certificateExpiry;
  return loaded === served.at(-1) ? Infinity : loaded.notAfter;
}

/** The node cannot reload certificates, and those that it has loaded are about to expire. */
export function expiresSoon({ desired: { served = [] }, observed }: PlanState, { pod }: Node) {
  if (pod?.startedAt === undefined || pod.certificateExpiry === undefined) return false;
  return (loadedAt(served, pod.startedAt)?.notAfter ?? pod.certificateExpiry) - observed.now < CERTIFICATE_MARGIN_MS;
}

/** A pod that was rolled back may have filled its keystore from the very Secret that failed the canary. */
export function recordSuspects({ observed, record }: PlanState): StageResult {
  const ended = observed.record.failed && !record.failed;
  const suspects = observed.pods
    .filter(({ uid, everReady }) => !everReady && (ended || record.suspects?.includes(uid)))
    .map(({ uid }) => uid);
  return { record: { suspects: suspects.length > 0 ? suspects : undefined } };
}

export const isSuspect = ({ record }: PlanState, { pod }: Node) =>
  !!pod?.crashLooping && !!record.suspects?.includes(pod.uid);

/** Renewed certificates come with the spec's revision, which a rollback or a refused version holds back. */
export function needsCertificates(state: PlanState, { pod, pool }: Node) {
  const asked = pool.spec?.revision;
  if (!pod || !asked || sameSpec(asked, pool.target) || !state.desired.served) return false;
  return oldCertificatesEnd(state, pod) - state.observed.now < CERTIFICATE_MARGIN_MS;
}
