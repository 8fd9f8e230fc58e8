import * as z from 'zod';
import { digest } from '../../digest.ts';

/** A setting's value as OpenSearch usually returns it. */
export const asStored = (value: unknown) => (Array.isArray(value) ? value.map(String) : String(value));

/** A digest of the value that OpenSearch returns for a setting, or of its absence. */
export const markOf = (stored: unknown) => digest([stored ?? null]);

/** The observer reports the ticket of each cluster setting whose value, in either layer, is no longer `mark`. */
export const settingProbes = z.array(z.object({ key: z.string(), ticket: z.string(), mark: z.string() }));
export type SettingProbe = z.infer<typeof settingProbes>[number];

export const settingsResult = z.object({
  /** The marks of the settings that OpenSearch does not return as they were sent, such as those that it hides. */
  marks: z.record(z.string(), z.string()).optional(),
});
