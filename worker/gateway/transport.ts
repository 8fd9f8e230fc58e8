import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { Client, errors } from '@opensearch-project/opensearch';
import type * as z from 'zod';
import type { Connection } from '../../shared/contracts/jobs/protocol.ts';
import { parseJsonNumbers } from '../../shared/exact-values.ts';
import { messageOf } from '../../shared/logging.ts';
import { agentFor, loginHeaders } from './agent.ts';
import { OpenSearchError, refusedWith, Unreachable } from './errors.ts';

export interface Call<Reply> {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** The gateway sends the path unchanged, so the caller must encode each name in it. */
  path: string;
  query?: Record<string, string | number | boolean>;
  body?: object;
  reply: z.ZodType<Reply>;
  /** The deadline for each URL that is tried, including reading the reply. At most 30 s. */
  timeoutMs?: number;
  /** Keeps the reply's numbers unrounded, so that they can be sent back. See `parseExactly`. */
  exact?: boolean;
  /** Is called with each deprecation warning of a successful reply. */
  onWarning?: (text: string) => void;
}

export interface Gateway {
  /** Throws `Unreachable`, `OpenSearchError`, or an error that names what the reply lacks. */
  call: <Reply>(call: Call<Reply>) => Promise<Reply>;
  /** Makes the next call open a new connection, which a Service may route to another node. */
  reconnect: () => void;
  /** By their names, the UIDs of the pods whose nodes do not report them. */
  podUids?: Record<string, string>;
}

const LONGEST_CALL_MS = 30_000;

/** Only these errors prove that the request was never sent. */
const NOT_CONNECTED = /^(connect|getaddrinfo) /;

const open = (node: string, tls: Connection['tls'], mayLogIn: boolean) =>
  new Client({
    node,
    maxRetries: 0,
    requestTimeout: 2 * LONGEST_CALL_MS,
    // Users choose the keys of replies, and "constructor" is a valid index name.
    disablePrototypePoisoningProtection: true,
    agent: () => agentFor(tls),
    headers: tls && mayLogIn ? loginHeaders(tls) : {},
  });

const { rawJSON } = JSON as JSON & { rawJSON: (text: string) => object };

/** Parses JSON. A number that JavaScript would change becomes an object that `JSON.stringify` writes unchanged. */
export const parseExactly = (json: string) =>
  parseJsonNumbers(json, (source, value) => (String(value) === source ? value : rawJSON(source)));

/** The text of each entry of a `Warning` header, such as `299 OpenSearch-3.5.0 "Use another field."`. */
const warningsIn = (header: unknown) =>
  [...String(header).matchAll(/\b299 \S+ "((?:\\.|[^"\\])*)"/g)].map(([, text = '']) =>
    text.replaceAll(/\\(.)/g, '$1'),
  );

/** Sets its own deadline, because the library's time-out ends with the headers and misses a stalled body. */
async function send(client: Client, call: Call<unknown>, signal: AbortSignal): Promise<unknown> {
  const { method, path, query, body } = call;
  const timeoutMs = Math.min(call.timeoutMs ?? LONGEST_CALL_MS, LONGEST_CALL_MS);
  // OpenSearch gives each warning only once for each id.
  const options = { asStream: call.exact, opaqueId: call.onWarning && randomUUID() };
  const pending = client.transport.request({ method, path, querystring: query, body }, options);
  // `abort` returns the failing request, and a listener that returns a rejection ends the process.
  const abort = () => void pending.abort();
  const deadline = AbortSignal.timeout(timeoutMs);
  for (const source of [signal, deadline]) source.addEventListener('abort', abort);
  try {
    const response = await pending;
    if (call.onWarning) warningsIn(response.headers?.warning).forEach(call.onWarning);
    const reply: unknown = response.body;
    if (!(reply instanceof Readable)) return reply;
    const json = await text(reply);
    if (response.statusCode !== 200) throw new OpenSearchError(`${method} ${path}`, response.statusCode ?? 0, json);
    return parseExactly(json);
  } catch (cause) {
    signal.throwIfAborted();
    if (cause instanceof OpenSearchError) throw cause;
    if (cause instanceof errors.ResponseError) {
      throw new OpenSearchError(`${method} ${path}`, cause.statusCode, cause.body);
    }
    // The parser's message would quote the reply, which may contain secrets.
    if (cause instanceof errors.DeserializationError || cause instanceof SyntaxError)
      throw new Unreachable('the reply is not valid JSON');
    throw new Unreachable(deadline.aborted ? `no answer within ${timeoutMs / 1000} s` : messageOf(cause));
  } finally {
    for (const source of [signal, deadline]) source.removeEventListener('abort', abort);
  }
}

function parse<Reply>({ method, path, reply }: Call<Reply>, body: unknown) {
  const parsed = reply.safeParse(body);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new Error(`The reply to ${method} ${path} is incomplete at "${issue?.path.join('.')}": ${issue?.message}`);
}

export function createGateway({ urls, tls }: Connection, signal: AbortSignal, { mayLogIn = false } = {}): Gateway {
  const clients = new Map<string, Client>();
  let preferred = 0;

  function drop(url: string) {
    void clients.get(url)?.close();
    clients.delete(url);
  }

  async function call<Reply>(request: Call<Reply>) {
    const failures: string[] = [];
    for (const url of [...urls.slice(preferred), ...urls.slice(0, preferred)]) {
      signal.throwIfAborted();
      const client = clients.get(url) ?? open(url, tls, mayLogIn);
      clients.set(url, client);
      try {
        return parse(request, await send(client, request, signal));
      } catch (error) {
        // A kept-alive connection would stay with a node that is dead, is partitioned, or no longer trusts the worker.
        if (error instanceof Unreachable || refusedWith(error, 401, 503)) {
          drop(url);
          preferred = (urls.indexOf(url) + 1) % urls.length;
        }
        if (!(error instanceof Unreachable)) throw error;
        // Drop the IP address. The addresses behind a name change, and each would make the same fault look new.
        failures.push(`${url}: ${error.message.replace(/^(connect \w+) .*/, '$1').trim()}`);
        if (request.method !== 'GET' && !NOT_CONNECTED.test(error.message)) break;
      }
    }
    throw new Unreachable(failures.sort().join('; '));
  }

  return { call, reconnect: () => urls.forEach(drop) };
}
