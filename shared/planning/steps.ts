import type { ClaimMarks, ClaimShape, Seen } from './model.ts';

/**
 * One write to Kubernetes. Steps run in order, only after the plan's record is stored and the resource is known to
 * be unchanged since it was read. A conflict ends the round.
 */
export type Step =
  /** Without `seen`, it must not exist yet. */
  | { kind: 'setBootstrap'; managers: string[]; seen?: Seen }
  /** Without `seen`, it must not exist yet. */
  | { kind: 'applySet'; pool: string; revision: string; replicas: number; claim?: ClaimShape; seen?: Seen }
  | { kind: 'scaleSet'; pool: string; replicas: number; sleeping?: number; seen: Seen }
  /** Its pods stay. */
  | { kind: 'deleteSet'; pool: string; seen: Seen }
  /** `abrupt`: without time to hand over. */
  | { kind: 'deletePod'; node: string; seen: Seen; abrupt?: boolean }
  | { kind: 'deleteClaim'; node: string; seen: Seen }
  | { kind: 'markClaim'; node: string; marks: ClaimMarks; seen: Seen }
  /** A refusal is reported, and does not end the round. */
  | { kind: 'resizeClaim'; node: string; bytes: number; seen: Seen }
  /** `name` is a node's, or for a set its pool's. */
  | { kind: 'fence'; object: 'pod' | 'claim' | 'set'; name: string; id: number; seen: Seen }
  /** Creates whichever of the recorded Job's ConfigMap and Job is missing. */
  | { kind: 'startJob'; name: string }
  /** Marks its ConfigMap, creating it if need be, so that a Job that starts late does nothing. */
  | { kind: 'withdrawJob'; name: string };

export const seen = ({ uid, resourceVersion }: Seen): Seen => ({ uid, resourceVersion });
