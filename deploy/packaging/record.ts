/** The files of a release's folder, and `release.json`, which says what the release was made from. */
import * as z from 'zod';
import { OPERATOR } from '../../shared/names.ts';

export const PARTS = ['controller', 'worker'] as const;
export type Part = (typeof PARTS)[number];

const Image = z.object({ name: z.string(), tag: z.string(), digest: z.string(), archive: z.string() });
export type Image = z.output<typeof Image>;

export const ReleaseRecord = z.object({
  version: z.string(),
  registry: z.string(),
  commit: z.string(),
  committedAt: z.string(),
  /** Whether the checkout had changes that were not committed. */
  dirty: z.boolean(),
  baseImage: z.object({ name: z.string(), digest: z.string() }),
  images: z.object({ controller: Image, worker: Image, bundle: Image }),
});
export type ReleaseRecord = z.output<typeof ReleaseRecord>;

export const RECORD_FILE = 'release.json';

export const chartFile = (version: string) => `${OPERATOR}-${version}.tgz`;
