import * as z from 'zod';
import { OPERATOR } from '../../shared/names.ts';
import type { SnapshotInfo } from '../gateway/snapshots.ts';

const schema = z.object({
  managed_by: z.literal(OPERATOR),
  cluster: z.string().optional(),
  cluster_uuid: z.string().nullish(),
  /** See `Context.namespaceId`. */
  namespace_id: z.string().optional(),
  owner: z.string().optional(),
  scheduled: z.boolean().optional(),
  /** Whether the request was for every index. */
  all_indices: z.boolean().optional(),
  documents: z.number().optional(),
  /** See `packCounts`. */
  counts: z.string().optional(),
  /** See `packNames`. The indices that were mounted, and so are left out although they still exist. */
  mounted: z.string().optional(),
  /** The time up to which the user had accepted collapses. */
  accepted: z.string().optional(),
  /** A digest of the name of the last earlier snapshot that passed verification. */
  last_verified: z.string().optional(),
});

/** The operator stores this with each snapshot, so that retention and a new cluster need only the repository. */
export type SnapshotMetadata = z.infer<typeof schema>;

/** Returns an empty object for a snapshot that another tool has taken. */
export const metadataOf = ({ metadata }: Pick<SnapshotInfo, 'metadata'>): Partial<SnapshotMetadata> =>
  schema.safeParse(metadata).data ?? {};
