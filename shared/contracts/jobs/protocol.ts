import * as z from 'zod';
import { reason } from '../../reason.ts';

/** The keys of a Job's ConfigMap. Every value is JSON. */
export const keys = {
  /** From the controller: a `request`. */
  request: 'request',
  /** From the controller: why it wants the Job, in a few words, for the cluster's history. */
  cause: 'cause',
  /** From the controller: the time at which it cancelled the Job. */
  withdrawn: 'withdrawn',
  /** From the worker, first: its start time. A Job that is withdrawn before this is written can change nothing. */
  started: 'started',
  /** From the worker, at most every 5 s: a `reason`. */
  progress: 'progress',
  /** From the controller at first, and then from the worker before each change that it makes: an `undo`. */
  undo: 'undo',
  /** From the observer, whenever something that matters has changed: an `observation`. */
  observation: 'observation',
  /** From the controller, to the observer: `probes` of the declared objects. */
  watched: 'watched',
  /** From the controller, to the observer: `settingProbes` of the declared cluster settings. */
  watchedSettings: 'watchedSettings',
  /** From the controller, to the observer: the `remoteProbes`. */
  watchedRemotes: 'watchedRemotes',
  /** From the observer, whenever they change: the tickets of the probes that fail. */
  drifted: 'drifted',
  /** From the observer, together with `drifted`: the `creationDates` that the probes lack. */
  creationDates: 'creationDates',
  /** From the controller, to the observer: what is `intended`, for the standing checks. */
  intended: 'intended',
  /** From the controller until the observer starts, and then from the observer with each observation: a `handover`. */
  handover: 'handover',
  /** From the worker, last: a `result`. */
  result: 'result',
} as const;

/** The port on which the observer answers `GET /readyz` with 200 while its last sample is recent. */
export const OBSERVER_PORT = 8080;

const connection = z.object({
  /** The worker tries the URLs in order until one accepts a connection. */
  urls: z.array(z.string()).min(1),
  /** Paths of mounted PEM files, and the name that the nodes' certificate must have. Absent when security is off. */
  tls: z.object({ ca: z.string(), cert: z.string(), key: z.string(), serverName: z.string() }).optional(),
});
export type Connection = z.infer<typeof connection>;

export const request = z.object({
  operation: z.string(),
  /** If `uuid` is set, the worker changes nothing in a cluster that has another UUID. */
  cluster: z.object({ name: z.string(), uuid: z.string().optional() }),
  /** The UIDs of an adopted cluster's old pods by their names, because those nodes do not report them. */
  podUids: z.record(z.string(), z.string()).optional(),
  connection,
  /** Parsed by the operation's own schema. */
  input: z.unknown(),
});
export type Request = z.infer<typeof request>;

export const result = z.discriminatedUnion('outcome', [
  z.object({ outcome: z.literal('succeeded'), output: z.unknown() }),
  z.object({ outcome: z.literal('blocked'), reason: z.string(), message: z.string() }),
  z.object({ outcome: z.literal('failed'), retryable: z.boolean(), message: z.string() }),
]);
export type Result = z.infer<typeof result>;

export const progress = reason;

export interface Contract<Input = unknown, Output = unknown> {
  /** At most 12 characters: it is part of the Job's name. */
  name: string;
  request: z.ZodType<Input>;
  result: z.ZodType<Output>;
}

export const defineOperation = <Input, Output>(contract: Contract<Input, Output>) => contract;
