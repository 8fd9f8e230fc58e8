import * as z from 'zod';
import { duration } from '../cluster/duration.ts';
import { validations } from '../crd/rules.ts';

// These names go into URLs, where OpenSearch expands `*`, `,` and `_all`, and `..` leads to another path.
export const repositoryName = z
  .string()
  .max(128)
  .regex(/^[A-Za-z0-9][-A-Za-z0-9_.]*$/);

export const snapshotName = z
  .string()
  .max(300)
  .regex(/^[a-z0-9][-a-z0-9_.:+@]*$/);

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
  snapshot: snapshotName.describe("The snapshot's name in the repository."),
  indices: indexPatterns
    .optional()
    .describe(
      'Names or * patterns of indices and data streams; a leading - leaves out. Default: all that do not begin with a dot.',
    ),
  renamePattern: z
    .string()
    .max(255)
    // The worker must foresee the names that Java will make, so only what both languages read alike is allowed.
    .regex(/^([-a-z0-9_.,()*+?^$|{}[\]]|\\[dw.+])+$/)
    .optional()
    .describe('A regular expression, such as (.+), to replace in each name.'),
  renameReplacement: z
    .string()
    .max(255)
    .regex(/^([-a-z0-9_.+]|\$[1-9])*$/)
    .optional()
    .describe('What takes its place, such as restored-$1.'),
  replaceExisting: z.boolean().default(false).describe('Overwrite indices that exist, open or closed.'),
  includeAliases: z
    .boolean()
    .optional()
    .describe('Restore the aliases of the indices too. Default: unless they are renamed.'),
  includeGlobalState: z
    .boolean()
    .default(false)
    .describe('Also overwrite persistent settings, templates, pipelines and scripts.'),
};

export const renameRule = {
  rule: 'has(self.renamePattern) == has(self.renameReplacement)',
  message: 'set both renamePattern and renameReplacement, or neither',
};

export const restoreSource = z.object(restoreFields).meta(validations(renameRule));

export const retention = z.object({
  keep: z.int().min(1).optional().describe('How many good snapshots stay.'),
  maxAge: duration.optional().describe('How long a snapshot stays, such as 720h.'),
});
export type Retention = z.output<typeof retention>;
