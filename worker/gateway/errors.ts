import { uniq } from 'es-toolkit';
import * as z from 'zod';
import { shortened } from '../../shared/reason.ts';

/** No node answered. OpenSearch may still have made the requested change. */
export class Unreachable extends Error {}

export const isTimeout = (error: unknown) => error instanceof Unreachable && error.message.includes('no answer within');

const MAX_CHARACTERS = 1000;

const cause = z.object({
  type: z.string().optional(),
  reason: z.string().nullish(),
  get caused_by() {
    return cause.optional();
  },
  get suppressed() {
    return z.array(cause).optional();
  },
});

const reasonsOf = ({ type, reason, caused_by, suppressed = [] }: z.infer<typeof cause>): string[] => [
  reason ?? type ?? '',
  ...(caused_by ? reasonsOf(caused_by) : []),
  ...suppressed.flatMap(reasonsOf),
];

const structured = z.object({ error: cause });

/** OpenSearch nests the causes of an error. The security plugin answers with text, or with an object of its own. */
function describe(body: unknown) {
  const error = structured.safeParse(body).data?.error;
  if (error) return { type: error.type, reason: uniq(reasonsOf(error)).join('; ') };
  return { type: undefined, reason: typeof body === 'string' ? body.trim() : JSON.stringify(body) };
}

/** An error reply from OpenSearch, with the reason that it gave. */
export class OpenSearchError extends Error {
  readonly status: number;
  /** Such as `illegal_argument_exception`. */
  readonly type: string | undefined;
  readonly reason: string;

  constructor(call: string, status: number, body: unknown) {
    const { type, reason: whole } = describe(body);
    const reason = shortened(whole, MAX_CHARACTERS);
    super(`${call} answered ${status}: ${reason}`);
    this.status = status;
    this.type = type;
    this.reason = reason;
  }
}

export const refusedWith = (error: unknown, ...statuses: number[]): error is OpenSearchError =>
  error instanceof OpenSearchError && statuses.includes(error.status);

export const isNoManager = (error: unknown) =>
  error instanceof OpenSearchError &&
  /(master|cluster_manager)_not_discovered|no (master|cluster-manager)|state not recovered/.test(
    `${error.type} ${error.reason}`,
  );
