import { once } from 'node:events';
import { createServer } from 'node:http';

/** `/healthz` answers while the process does; `/readyz` when `ready` says so. */
export async function serveHealth(port: number, ready: () => boolean) {
  const server = createServer(({ url }, response) => {
    if (url === '/healthz' || (url === '/readyz' && ready())) response.end('ok\n');
    else if (url === '/readyz') response.writeHead(503).end('stopping, or the Lease has not been read yet\n');
    else response.writeHead(404).end('only /healthz and /readyz are served\n');
  });
  await once(server.listen(port), 'listening');
  return server;
}
