import type { Disruption } from '../api/cluster/record.ts';

export type Target = Disruption['nodes'][number];

/** A disruption that a user has asked for. It is the first in the cluster's queue. */
export interface DisruptionRequest {
  key: string;
  action: 'Restart' | 'Replace' | 'Drill';
  /** Each field that is set narrows it. `pick` takes a single node. */
  scope: { pool?: string; node?: string; zone?: string; pick?: 'DataNode' | 'ElectedManager' };
  /** Reasons for waiting that the requester has set aside. */
  waived: string[];
  /** From an earlier report. A node is done once it no longer has this pod or, for `Replace`, this volume. */
  targets?: Target[];
}
