/** The manager's HTTP API and its metrics, as a client sees them. */
import { type Endpoint, send } from './opensearch.ts';

/** Gives a function that sends one request with this token. The certificate is verified. */
export const apiAt =
  (endpoint: Endpoint, token?: string) =>
  (method: string, path: string, body?: object | string, headers: Record<string, string> = {}) =>
    send(
      { ...endpoint, headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers } },
      method,
      path,
      body,
    );

/** The server-sent events of a stream that has ended. */
export const eventsOf = (text: string) =>
  [...text.matchAll(/^event: (.*)\ndata: (.*)$/gm)].map(([, event, data]) => ({ event, resource: JSON.parse(data) }));

/** Our own samples, by name and labels, without the common prefix. */
export const samplesOf = (text: string): Record<string, number> =>
  Object.fromEntries([...text.matchAll(/^opensearch_operator_(.*) (\S+)$/gm)].map(([, key, value]) => [key, +value]));
