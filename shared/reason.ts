import * as z from 'zod';

export const reason = z.object({
  reason: z.string().describe('One CamelCase word, as in a condition.'),
  message: z.string().describe('What is wrong or awaited, and what to do.'),
  stalled: z.boolean().optional().describe('Waiting alone is unlikely to end this.'),
});
export type Reason = z.infer<typeof reason>;

export const waiting = (reason: string, message: string): Reason => ({ reason, message });
export const stalled = (reason: string, message: string): Reason => ({ reason, message, stalled: true });

/**
 * Joins names for a message, and truncates the list so that it stays short however large the cluster is. `total` is the
 * true count, if `names` has been cut before.
 */
export function listed(names: readonly string[], limit = 5, total = names.length) {
  const shown = names.slice(0, limit);
  return shown.join(', ') + (total > shown.length ? ` and ${total - shown.length} more` : '');
}

/** Keeps the first of some sentences, and ends with one that counts the rest. */
export const firstOf = (sentences: string[], limit: number) =>
  sentences.length > limit ? [...sentences.slice(0, limit), `And ${sentences.length - limit} more.`] : sentences;

/** Cuts a long text, and shows that it has been cut. */
export const shortened = (text: string, limit: number) =>
  text.length > limit ? `${text.slice(0, limit - 1).toWellFormed()}…` : text;

/** The words that agree with a count, such as "is" or "are". */
export const agreeing = (count: number, one: string, many = `${one}s`) => (count === 1 ? one : many);

/** Such as "1 index" or "2 indices". */
export const counted = (count: number, one: string, many?: string) => `${count} ${agreeing(count, one, many)}`;
