/** A real Traefik, which reads one namespace's Ingresses and routes, and listens on the sandbox's loopback. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { freePorts } from '../../harness/api-server.ts';
import { apply, kubectl } from '../../harness/kubernetes.ts';
import { cachedProgram } from '../../harness/process.ts';
import { standInCrd } from '../../harness/stand-in-crd.ts';

export const LOOPBACK = '127.0.0.1';

/** Traefik reads none of its kinds until it can list them all. */
const TRAEFIK_CRDS = Object.entries({
  IngressRoute: 'ingressroutes',
  IngressRouteTCP: 'ingressroutetcps',
  IngressRouteUDP: 'ingressrouteudps',
  Middleware: 'middlewares',
  MiddlewareTCP: 'middlewaretcps',
  ServersTransport: 'serverstransports',
  ServersTransportTCP: 'serverstransporttcps',
  TLSOption: 'tlsoptions',
  TLSStore: 'tlsstores',
  TraefikService: 'traefikservices',
}).map(([kind, plural]) => standInCrd({ apiVersion: 'traefik.io/v1alpha1', kind, plural }));

const CLASSES = [
  {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'IngressClass',
    metadata: { name: 'traefik' },
    spec: { controller: 'traefik.io/ingress-controller' },
  },
  {
    apiVersion: 'gateway.networking.k8s.io/v1',
    kind: 'GatewayClass',
    metadata: { name: 'traefik' },
    spec: { controllerName: 'traefik.io/gateway-controller' },
  },
];

const gatewayApi = (version: string) => join(process.env.OPERATOR_CACHE, `programs/gateway-api-${version}`);

export async function installGatewayApi(version: '1.2.1' | '1.5.1') {
  await kubectl(['apply', '--server-side', '--force-conflicts', '-f', gatewayApi(version)]);
  await kubectl(['wait', '--for=condition=Established', '-f', gatewayApi(version)]);
}

export async function uninstall() {
  const input = { apiVersion: 'v1', kind: 'List', items: [CLASSES[0], ...TRAEFIK_CRDS] };
  await kubectl(['delete', '--ignore-not-found', '-f', '-', '-f', gatewayApi('1.5.1')], { input });
}

export async function startTraefik(namespace: string) {
  await apply(...TRAEFIK_CRDS, ...CLASSES);
  const [ingress, gateway, plain] = await freePorts(3);
  const child = spawn(cachedProgram('traefik'), [
    '--global.checkNewVersion=false',
    '--global.sendAnonymousUsage=false',
    '--log.level=INFO',
    '--log.noColor=true',
    ...Object.entries({ ingress, gateway, plain }).map(
      ([name, port]) => `--entryPoints.${name}.address=${LOOPBACK}:${port}`,
    ),
    '--entryPoints.ingress.asDefault=true',
    '--entryPoints.plain.asDefault=true',
    ...['Ingress', 'CRD', 'Gateway'].map((provider) => `--providers.kubernetes${provider}.namespaces=${namespace}`),
    `--providers.kubernetesIngress.ingressEndpoint.ip=${LOOPBACK}`,
    `--providers.kubernetesGateway.statusAddress.ip=${LOOPBACK}`,
  ]);
  const exited = once(child, 'exit');
  const traefik = {
    ports: { ingress, gateway, plain },
    log: '',
    stop: () => (child.kill('SIGKILL'), exited),
  };
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (traefik.log += text));
  return traefik;
}
