import { difference, intersection, union } from 'es-toolkit';
import type { Undo } from '../api/cluster/record.ts';
import { effective, type ClusterState, splitNames } from '../contracts/cluster-state.ts';
import { listed } from '../reason.ts';
import { convergeSteering } from './steering.ts';

export const EXCLUDED_NAMES = 'cluster.routing.allocation.exclude._name';
export const ALLOCATION = 'cluster.routing.allocation.enable';

type Values = Record<string, string | null>;

export type Write =
  | { kind: 'settings'; persistent?: Values; transient?: Values }
  | { kind: 'excludeVotes'; nodes: string[] }
  /** Clears all voting exclusions, without waiting for the excluded nodes to leave. */
  | { kind: 'clearVotes' }
  /** OpenSearch refuses these two unless its weights still have this version, so a user's are never overwritten. */
  | { kind: 'setWeights'; values: Record<string, number>; version: number }
  | { kind: 'clearWeights'; version: number };

/**
 * The worker stores `undo` before it sends `write`, and removes an entry from `undo` only once a later cluster state
 * shows that it is undone. A worker that is killed in between therefore records too much, never too little.
 */
export interface Change {
  undo: Undo;
  write?: Write;
  /** Describes the change in the Job's log. */
  description?: string;
  /** The write only spares searches, so OpenSearch's refusal must not block a restart. */
  optional?: boolean;
}

/** The temporary settings that a Job needs. The worker undoes everything else in the undo record. */
export interface Overrides {
  excluded?: string[];
  votes?: string[];
  primariesOnly?: boolean;
  /** The nodes that searches are to avoid. */
  steered?: string[];
}

function convergeExclusions({ excludedNames }: ClusterState, undo: Undo, wanted: string[]): Change | undefined {
  const unwanted = difference(undo.excluded, wanted);
  for (const layer of ['transient', 'persistent'] as const) {
    const names = splitNames(excludedNames[layer]);
    const lifted = intersection(names, unwanted);
    if (lifted.length === 0) continue;
    // The operator never creates the transient value, so it keeps the user's. Even empty, it hides the persistent one.
    const value = difference(names, lifted).join(',') || (layer === 'transient' ? '' : null);
    const write = { kind: 'settings', [layer]: { [EXCLUDED_NAMES]: value } } as const;
    return { undo, write, description: `Allowing shards on ${listed(lifted)} again` };
  }
  if (unwanted.length > 0) return { undo: { ...undo, excluded: intersection(undo.excluded, wanted) } };

  const names = splitNames(effective(excludedNames));
  const missing = difference(wanted, names);
  if (missing.length === 0) return undefined;
  const layer = excludedNames.transient === undefined ? 'persistent' : 'transient';
  return {
    undo: { ...undo, excluded: union(undo.excluded, missing) },
    write: { kind: 'settings', [layer]: { [EXCLUDED_NAMES]: [...names, ...missing].join(',') } },
    description: `Moving shards off ${listed(missing)}`,
  };
}

export const excludeVoters = (undo: Undo, nodes: string[]): Change => ({
  undo: { ...undo, votes: union(undo.votes, nodes) },
  write: { kind: 'excludeVotes', nodes },
  description: `Adding a voting exclusion for ${listed(nodes)}`,
});

function convergeVotes({ excludedVotes }: ClusterState, undo: Undo, wanted: string[]): Change | undefined {
  const unwanted = difference(undo.votes, wanted);
  const lifted = intersection(unwanted, excludedVotes);
  if (lifted.length > 0) {
    return {
      undo: { ...undo, othersVotes: union(undo.othersVotes, difference(excludedVotes, undo.votes)) },
      write: { kind: 'clearVotes' },
      description: `Clearing the voting exclusion of ${listed(lifted)}`,
    };
  }
  const lost = difference(undo.othersVotes, excludedVotes);
  if (lost.length > 0) {
    const description = `Putting back the voting exclusion of ${listed(lost)}`;
    return { undo, write: { kind: 'excludeVotes', nodes: lost }, description };
  }
  if (unwanted.length + undo.othersVotes.length > 0) {
    return { undo: { ...undo, votes: intersection(undo.votes, wanted), othersVotes: [] } };
  }

  const missing = difference(wanted, excludedVotes);
  if (missing.length === 0) return undefined;
  return excludeVoters(undo, missing);
}

/** The limit is a transient setting, so a full restart clears it, and the user's persistent value never changes. */
function convergeAllocation({ allocation }: ClusterState, undo: Undo, primariesOnly: boolean): Change | undefined {
  if (primariesOnly) {
    if ((effective(allocation) ?? 'all').toLowerCase() !== 'all') return undefined;
    return {
      undo: { ...undo, allocation: { prior: allocation.transient } },
      write: { kind: 'settings', transient: { [ALLOCATION]: 'primaries' } },
      description: 'Limiting allocation to primaries, so that replicas wait for the node to return',
    };
  }
  if (!undo.allocation) return undefined;
  if (allocation.transient !== 'primaries') return { undo: { ...undo, allocation: undefined } };
  return {
    undo,
    write: { kind: 'settings', transient: { [ALLOCATION]: undo.allocation.prior ?? null } },
    description: 'Allowing replicas to be allocated again',
  };
}

/** Returns the next change that brings the cluster closer to `overrides`, or undefined if none is needed. */
export const converge = (state: ClusterState, undo: Undo, overrides: Overrides): Change | undefined =>
  convergeExclusions(state, undo, overrides.excluded ?? []) ??
  convergeAllocation(state, undo, overrides.primariesOnly ?? false) ??
  convergeVotes(state, undo, overrides.votes ?? []) ??
  convergeSteering(state, undo, overrides.steered ?? []);
