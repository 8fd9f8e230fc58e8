import type { Intended } from '../contracts/jobs/checks.ts';
import { listed } from '../reason.ts';
import { isPluginIndex } from '../safety/plugin-indices.ts';
import type { Snapshot } from './snapshot.ts';

/** A finding's message holds no figure that changes with each sample, because each new message is a write. */
export type Verdict = 'passed' | 'unknown' | { message: string; reason?: string };

/**
 * `standing` says that the check's finding is shown now. A check then uses a lower threshold, so that it does not flap.
 * The observer also gives the message that is `shown`, which outlasts the observer in the cluster's condition.
 */
export type Check = (snapshot: Snapshot, standing: boolean, shown?: string) => Verdict;

export const MINUTE_MS = 60_000;
export const DAY_MS = 24 * 60 * MINUTE_MS;

export const scaled = ({ speedup }: Intended, ms: number) => ms / speedup;

/** Finding nothing passes a check only if it has seen everything. */
export const nothingFound = (complete: boolean): Verdict => (complete ? 'passed' : 'unknown');

/** An index name may have 255 characters, and the remedy must still fit into the condition. */
export const indexNames = (names: string[]) =>
  `${names.length === 1 ? 'index' : 'indices'} ${listed(
    names.toSorted().map((name) => `"${name}"`),
    3,
  )}`;

/** System indices and the operator's temporary ones begin with a dot, but so do the indices of a data stream. */
export const isUserIndex = (name: string) => name.startsWith('.ds-') || !(name.startsWith('.') || isPluginIndex(name));
