import type { Logger } from 'winston';
import type { Undo } from '../../shared/api/cluster/record.ts';
import type { Handover, Intended } from '../../shared/contracts/jobs/checks.ts';
import type { Observation } from '../../shared/contracts/jobs/membership.ts';
import type { InputOf, OperationName, OutputOf } from '../../shared/contracts/jobs/operations.ts';
import type { Connection, Request } from '../../shared/contracts/jobs/protocol.ts';
import type { Reason } from '../../shared/reason.ts';
import type { Gateway } from '../gateway/transport.ts';

/** Everything that an operation may use. To wait, pass it to `until` or `untilInCluster` in `until.ts`. */
export interface Context {
  cluster: Request['cluster'];
  connection: Connection;
  /** Identifies this namespace. A namespace of the same name in another Kubernetes cluster has another id. */
  namespaceId?: string;
  /** The UID of the Job's ConfigMap. */
  requestUid: string | undefined;
  /** Another run of this Job has started before this one, and may still be running. */
  isRerun: boolean;
  gateway: Gateway;
  /** Log one sentence for the intent and one for each change. The runtime logs the outcome. */
  log: Logger;
  /** Aborts when the Job is no longer wanted, which also cancels every gateway call. */
  signal: AbortSignal;
  /** Reports why the operation is waiting, in the log and in the cluster's status. Repeated reasons are dropped. */
  progress: (reason: Reason) => void;
  /** Call this before each change. It reads the Job's ConfigMap again, and throws if the Job is no longer wanted. */
  confirmWanted: () => Promise<void>;
  /** Returns the temporary changes that earlier Jobs, and earlier runs of this Job, have not yet undone. */
  undo: () => Undo;
  /** Replaces the undo record. Throws unless the Job is still wanted and the record still equals `previous`. */
  recordUndo: (next: Undo, previous: Undo) => Promise<void>;
  /** Returns the observer's drift probes under this key, as the controller last wrote them. */
  watched: (key: string) => string | undefined;
  publishDrift: (tickets: string[], creationDates: Record<string, string>) => Promise<void>;
  /** Return what the observer's ConfigMap now holds for the standing checks. */
  intended: () => Intended | undefined;
  handover: () => Handover | undefined;
  publishObservation: (observation: Observation, handover?: Handover) => Promise<void>;
}

/** An operation returns its output, or throws `Blocked` or `Failed`. Any other error is a retryable failure. */
export type Implementation<Name extends OperationName> = (
  input: InputOf<Name>,
  context: Context,
) => Promise<OutputOf<Name>>;

/** Ends the Job as `blocked`: the request cannot be carried out, and the message tells the user what to change. */
export class Blocked extends Error {
  readonly reason: string;

  constructor(reason: string, message: string) {
    super(message);
    this.reason = reason;
  }
}

/** Ends the Job as `failed` and not retryable, because the same request would fail again. */
export class Failed extends Error {}

export type Implementations = { [Name in OperationName]: Implementation<Name> };
