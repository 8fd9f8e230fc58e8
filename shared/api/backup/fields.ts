import * as z from 'zod';
import { duration } from '../duration.ts';
import { validations } from '../validation.ts';

// These names are used in URLs, where OpenSearch expands `*`, `,` and `_all`, and `..` leads to another path.
export const repositoryName = z
  .string()
  .max(128)
  .regex(/^[A-Za-z0-9][-A-Za-z0-9_.]*$/);

export const snapshotName = z
  .string()
  .max(300)
  .regex(/^[a-z0-9][-a-z0-9_.:+@]*$/);

/** Selects the latest good snapshot. OpenSearch does not allow a real name to begin with an underscore. */
export const LATEST = '_latest';

export const indexPatterns = z
  .array(
    z
      .string()
      .max(255)
      .regex(/^-?[^-_+A-Z\s,/\\?"<>|#:][^A-Z\s,/\\?"<>|#:]*$/),
  )
  .min(1)
  .max(256);

export const takeFields = {
  repository: repositoryName.describe('The repository to write to.'),
  indices: indexPatterns
    .optional()
    .describe('Names or * patterns of indices and data streams; a leading - leaves out. Default: all.'),
  verification: z
    .object({ indices: indexPatterns.optional().describe('Which to check, chosen as for a restore.') })
    .optional()
    .describe('Restore indices under temporary names, search them and remove them.'),
};

export const restoreFields = {
  repository: repositoryName.describe('The repository to read from.'),
  snapshot: z
    .string()
    .max(300)
    .regex(/^([a-z0-9][-a-z0-9_.:+@]*|_latest)$/)
    .describe("The snapshot's name in the repository, or _latest for the latest good one."),
  indices: indexPatterns
    .optional()
    .describe(
      'Names or * patterns of indices and data streams; a leading - leaves out. Default: all that do not begin with a dot.',
    ),
  renamePattern: z
    .string()
    .max(255)
    // The worker must predict the new names, so only syntax that Java and JavaScript read alike is allowed.
    .regex(/^([-a-z0-9_.,()*+?^$|{}[\]]|\\[dw.+])+$/)
    .optional()
    .describe('A regular expression, such as (.+), to replace in each name.'),
  renameReplacement: z
    .string()
    .max(255)
    .regex(/^([-a-z0-9_.+]|\$[1-9])*$/)
    .optional()
    .describe('What takes its place, such as restored-$1.'),
  replaceExisting: z
    .boolean()
    .default(false)
    .describe('Replace indices and data streams that exist, once their copies from the snapshot are complete.'),
  inPlace: z
    .boolean()
    .optional()
    .describe('With replaceExisting, delete live indices first. This saves disk, but a failed restore loses them.'),
  manageWithIsm: z
    .boolean()
    .optional()
    .describe('Let ISM templates apply to the restored indices. A policy may then delete old ones at once.'),
  includeAliases: z
    .boolean()
    .optional()
    .describe('Restore the aliases of the indices too. Default: unless they are renamed.'),
  includeGlobalState: z
    .boolean()
    .default(false)
    .describe('Also overwrite persistent settings, templates, pipelines and scripts.'),
};

/** Only an OpenSearchRestore has it. */
export const searchable = z
  .boolean()
  .optional()
  .describe('Mount the indices read-only on warm nodes. The snapshot then stays their only copy.');

export const renameRule = {
  rule: 'has(self.renamePattern) == has(self.renameReplacement)',
  message: 'set both renamePattern and renameReplacement, or neither',
};

export const inPlaceRule = {
  rule: '!has(self.inPlace) || !self.inPlace || self.replaceExisting',
  message: 'inPlace needs replaceExisting',
};

export const restoreSource = z.object(restoreFields).meta(validations(renameRule, inPlaceRule));

/** What a restore has restored. */
export const restoredFigures = z.object({
  snapshot: z.string().optional().describe('The snapshot that was restored.'),
  indices: z.int().optional().describe('How many indices were restored.'),
  documents: z.int().optional().describe('How many documents they held, nested ones included.'),
  bytes: z.int().optional().describe('The size of their primary shards.'),
});

export const retention = z.object({
  keep: z.int().min(1).optional().describe('How many good snapshots stay.'),
  maxAge: duration.optional().describe('How long a snapshot stays, such as 720h.'),
});
export type Retention = z.output<typeof retention>;
