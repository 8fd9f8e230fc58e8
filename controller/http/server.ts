import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { getRequestListener } from '@hono/node-server';
import { definitions } from '../../shared/api/crd/files.ts';
import type { Reporting } from '../runtime/operator-status.ts';
import { supervise } from '../runtime/supervisor.ts';
import { createApp } from './app.ts';
import { currentCertificate } from './certificate.ts';
import type { ServerContext } from './route.ts';

const CERTIFICATE_CHECK_MS = 60_000;
const REQUEST_TIMEOUT_MS = 30_000;
const MAX_CONNECTIONS = 1000;

const WHY_OFF = 'api.enabled is false. The API needs a ClusterRole with which to review tokens.';

interface Api extends Reporting {
  ready(): boolean;
  /** Stops accepting connections, and waits up to `graceMs` for the requests in progress. */
  close(graceMs: number): Promise<unknown>;
}

/** Every replica serves the API, leader or not. If a new certificate is unusable, it keeps the last good one. */
export function startApi(context: ServerContext, signal: AbortSignal): Api {
  const { config, log } = context;
  if (!config.api.enabled) {
    log.info(`The HTTP API is off: ${WHY_OFF}`);
    return { name: 'api', status: () => `Off: ${WHY_OFF}`, ready: () => true, close: () => Promise.resolve() };
  }
  const listener = getRequestListener(createApp(context, definitions, signal).fetch);
  const timeouts = { requestTimeout: REQUEST_TIMEOUT_MS, handshakeTimeout: REQUEST_TIMEOUT_MS };
  const server = createServer(timeouts, (request, response) => void listener(request, response));
  server.maxConnections = MAX_CONNECTIONS;
  let served: string | undefined;

  async function run() {
    const pair = await currentCertificate(context);
    if (pair.cert !== served) server.setSecureContext(pair);
    served = pair.cert;
    if (!server.listening) await once(server.listen(config.api.port), 'listening');
    const { validToDate, validTo } = new X509Certificate(pair.cert);
    if (validToDate < new Date()) throw new Error(`tls.crt expired on ${validTo}.`);
  }

  const part = supervise({ name: 'api', watchers: [], intervalMs: CERTIFICATE_CHECK_MS, run }, log, signal);
  return {
    ...part,
    ready: () => server.listening,
    close: (graceMs) => Promise.race([new Promise((closed) => server.close(closed)), sleep(graceMs)]),
  };
}
