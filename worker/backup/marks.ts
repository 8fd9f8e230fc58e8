import * as z from 'zod';
import { OPERATOR } from '../../shared/names.ts';
import type { SnapshotInfo } from '../gateway/snapshots.ts';

const marks = z.object({
  managed_by: z.literal(OPERATOR),
  cluster: z.string().optional(),
  cluster_uuid: z.string().nullish(),
  /** See `Context.namespaceId`. */
  namespace_id: z.string().optional(),
  owner: z.string().optional(),
  scheduled: z.boolean().optional(),
  /** Whether it was asked to hold every index. */
  all_indices: z.boolean().optional(),
  documents: z.number().optional(),
  /** See `packCounts`. */
  counts: z.string().optional(),
  /** The time up to which the user had accepted collapses. */
  accepted: z.string().optional(),
  /** A digest of the name of the last snapshot before it that passed verification. */
  last_verified: z.string().optional(),
});

/** Stored with each snapshot, so that retention and a new cluster need nothing but the repository. */
export type Marks = z.infer<typeof marks>;

/** Empty for a snapshot that another tool has taken. */
export const marksIn = ({ metadata }: Pick<SnapshotInfo, 'metadata'>): Partial<Marks> =>
  marks.safeParse(metadata).data ?? {};
