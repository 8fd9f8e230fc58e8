import { STATUS_CODES } from 'node:http';
import * as z from 'zod';
import { listed } from '../../shared/reason.ts';

export const PROBLEM_TYPE = 'application/problem+json';

/** RFC 9457. */
export const problemDetails = z.object({
  type: z.string(),
  title: z.string().describe('The phrase of the status code.'),
  status: z.int(),
  detail: z.string().describe('What is wrong, and what to do.'),
  instance: z.string().describe('The path of the request.'),
  reason: z.string().describe('One CamelCase word, for programs.'),
});
type ProblemDetails = z.infer<typeof problemDetails>;

/** An error whose text is sent to the caller. The text of any other error appears only in the log. */
export class Problem extends Error {
  readonly status: number;
  readonly reason: string;

  constructor(status: number, reason: string, detail: string) {
    super(detail);
    this.status = status;
    this.reason = reason;
  }
}

export function problemResponse({ status, reason, message }: Problem, instance: string, headers = {}) {
  const title = STATUS_CODES[status] ?? 'Error';
  const body: ProblemDetails = { type: 'about:blank', title, status, detail: message, instance, reason };
  return new Response(JSON.stringify(body), {
    status,
    headers: { 'content-type': PROBLEM_TYPE, ...(status === 401 && { 'www-authenticate': 'Bearer' }), ...headers },
  });
}

export function parseInput<T>(schema: z.ZodType<T>, value: unknown, what: string) {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const issues = error.issues.map(({ path, message }) => [path.join('.'), message].filter(Boolean).join(': '));
  throw new Problem(400, 'BadRequest', `The ${what} is not valid. ${listed(issues)}.`);
}
