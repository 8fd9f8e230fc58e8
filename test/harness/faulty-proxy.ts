import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import type { Cluster } from './cluster.ts';
import { serveToPods } from './sandbox-powers.ts';

interface Call {
  method: string;
  path: string;
  body: string;
  /** The address of the pod that calls. */
  from: string;
}

/**
 * Stands before a real cluster without security, for `general.operatorClusterURL`. A call for which `inject` returns a
 * reply gets that reply, and every other is passed on.
 */
export async function startFaultyProxy(
  cluster: Cluster,
  inject: (call: Call) => { status: number; body: unknown } | void,
) {
  const server = createServer(async (request, response) => {
    try {
      const call = {
        method: request.method,
        path: request.url,
        body: await text(request),
        from: request.socket.remoteAddress,
      };
      const reply = inject(call) || (await cluster.request(call.method, call.path, call.body, { timeoutMs: 120_000 }));
      const isText = typeof reply.body === 'string';
      response.writeHead(reply.status, { 'content-type': isText ? 'text/plain' : 'application/json' });
      response.end(isText ? reply.body : JSON.stringify(reply.body));
    } catch {
      response.destroy();
    }
  });
  const proxy = await serveToPods(server);
  cluster.onDestroy(proxy.close);
  return proxy;
}
