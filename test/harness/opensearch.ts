import { once } from 'node:events';
import { request as httpRequest } from 'node:http';
import { text } from 'node:stream/consumers';
import { connect as connectTls } from 'node:tls';
import { openConnection } from './connection.ts';

export interface Endpoint {
  host: string;
  port: number;
  /** With a CA, the connection is TLS and the certificate is verified. */
  ca?: string;
  /** The name that the certificate must have. Default: the host. */
  servername?: string;
  /** `user:password`, or `null` for none. */
  auth?: string | null;
  clientCertificate?: { cert: string; key: string };
  headers?: Record<string, string>;
  timeoutMs?: number;
}

/** One request on a connection of its own, so that a Service chooses a node each time. It is never retried. */
export async function send(endpoint: Endpoint, method: string, path: string, body?: object | string) {
  const { host, port, ca, servername = host, auth, timeoutMs = 30_000 } = endpoint;
  const plain = await openConnection(host, port);
  const socket = ca ? connectTls({ socket: plain, ca, servername, ...endpoint.clientCertificate }) : plain;
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    const headers = { 'content-type': 'application/json', host: `${host}:${port}`, ...endpoint.headers };
    const payload = typeof body === 'object' ? JSON.stringify(body) : (body ?? '');
    const request = httpRequest({ method, path, auth, headers, signal, createConnection: () => socket });
    plain.on('error', (error) => request.destroy(error));
    request.on('error', () => {});
    if (!request.hasHeader('transfer-encoding')) request.setHeader('content-length', Buffer.byteLength(payload));
    const [response] = await once(request.end(payload), 'response');
    const certificate = 'getPeerX509Certificate' in socket ? socket.getPeerX509Certificate() : undefined;
    const reply = await text(response);
    const isJson = reply !== '' && response.headers['content-type']?.includes('json');
    return {
      status: response.statusCode as number,
      headers: response.headers,
      body: isJson ? JSON.parse(reply) : reply,
      /** Unparsed, so with every digit of a long number. */
      text: reply,
      certificate,
    };
  } finally {
    socket.destroy();
    plain.destroy();
  }
}
