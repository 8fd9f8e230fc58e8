import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
// The package's index costs a worker a third more CPU time to load.
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';

export interface Target {
  /** A file. Without one: `$KUBECONFIG`, then the pod's service account, then `~/.kube/config`. */
  kubeconfig?: string;
  context?: string;
}

/** The library's own search ends at an unauthenticated `localhost:8080`, so it is only asked for what exists. */
export function loadKubeConfig({ kubeconfig, context }: Target) {
  const config = new KubeConfig();
  const inHome = join(homedir(), '.kube', 'config');
  if (kubeconfig) config.loadFromFile(kubeconfig);
  else if (process.env.KUBECONFIG) config.loadFromDefault();
  else if (process.env.KUBERNETES_SERVICE_HOST) config.loadFromCluster();
  else if (existsSync(inHome)) config.loadFromFile(inHome);
  else throw new Error('No Kubernetes configuration found. Run in a pod, set KUBECONFIG, or name a kubeconfig file.');

  if (context) config.setCurrentContext(context);
  const cluster = config.getCurrentCluster();
  if (!cluster) {
    const known = config.contexts.map(({ name }) => name).join(', ') || 'none';
    throw new Error(`The kubeconfig has no usable context "${config.currentContext ?? ''}". It has: ${known}.`);
  }
  return { config, cluster, namespace: config.getContextObject(config.currentContext)?.namespace };
}

/** The same server, reached with none of our credentials: a client certificate would outrank anybody's token. */
export function withoutCredentials({ cluster }: ReturnType<typeof loadKubeConfig>) {
  const config = new KubeConfig();
  config.loadFromClusterAndUser(cluster, { name: 'nobody' });
  return { config, cluster, namespace: undefined };
}
