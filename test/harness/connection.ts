/** TCP connections to Services and pods, by the names that a pod would use. */
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { apply, createNamespace, kubectl, namedContext, serve } from './kubernetes.ts';

const RELAY_PORT = 7000;
let relay: { namespace: string; port: Promise<number> } | undefined;

/** A port-forward to a Service sticks to one pod. Through a relay pod, each connection is balanced like a client's. */
async function startRelay(namespace: string) {
  await createNamespace(namespace);
  await kubectl(['wait', '--for=create', 'serviceaccount/default', '-n', namespace]);
  const source = readFileSync(new URL('relay.ts', import.meta.url), 'utf8');
  await apply({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'relay', namespace },
    spec: {
      activeDeadlineSeconds: 3 * 3600,
      terminationGracePeriodSeconds: 0,
      automountServiceAccountToken: false,
      securityContext: { runAsNonRoot: true, runAsUser: 1000, seccompProfile: { type: 'RuntimeDefault' } },
      containers: [
        {
          name: 'relay',
          image: 'node:24-slim',
          command: ['node', '--input-type=module', '-e', source, String(RELAY_PORT)],
          readinessProbe: { exec: { command: ['bash', '-c', `</dev/tcp/127.0.0.1/${RELAY_PORT}`] }, periodSeconds: 2 },
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
        },
      ],
    },
  });
  await kubectl(['wait', '--for=condition=Ready', 'pod/relay', '-n', namespace, '--timeout=110s']);
  const announcement = await serve(['port-forward', 'pod/relay', `:${RELAY_PORT}`, '-n', namespace]);
  return Number(/:(\d+) ->/.exec(announcement)[1]);
}

export async function openConnection(host: string, port: number) {
  if (!namedContext()) return connect(port, host);
  const namespace = `relay-${randomBytes(3).toString('hex')}`;
  relay ??= { namespace, port: startRelay(namespace) };
  const socket = connect(await relay.port, '127.0.0.1');
  await new Promise((resolve, reject) => socket.once('error', reject).write(`${host}:${port}\n`, resolve));
  return socket;
}

export async function removeRelay() {
  if (relay) await kubectl(['delete', 'namespace', relay.namespace, '--wait=false']);
  relay = undefined;
}
