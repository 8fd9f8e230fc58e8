/**
 * Runs in a pod, as plain JavaScript. A connection begins with the line `host:port`, and is then joined to that
 * address. It listens on loopback, so only a port-forward can reach it.
 */
import { connect, createServer } from 'node:net';

createServer((client) => {
  client.on('error', () => {});
  client.once('data', (data) => {
    const end = data.indexOf('\n');
    const [host, port] = data.subarray(0, end).toString().split(':');
    const server = connect(Number(port), host).on('error', () => client.end());
    server.write(data.subarray(end + 1));
    client.pipe(server).pipe(client);
    // A reset would end the whole port-forward, so the client's side is always drained and closed in order.
    server.on('close', () => client.resume());
    client.on('close', () => server.destroy());
  });
}).listen(Number(process.argv[1]), '127.0.0.1');
