import { X509Certificate } from 'node:crypto';
import { type Cluster, serviceName } from '../../../shared/api/cluster/resource.ts';
import { securityEnabled } from '../../../shared/api/cluster/security-spec.ts';
import type { ReconcileContext } from '../../runtime/context.ts';
import { memoized } from '../../security/memoize.ts';
import { qualified, secretNames, SHARED } from '../../security/names.ts';
import type { Store } from '../../security/store.ts';
import { valueIn } from './connection-secrets.ts';

const namesValidIn = memoized((pem: string, names: string[]) => {
  const certificate = new X509Certificate(pem);
  return names.filter((name) => certificate.checkHost(name));
});

/** What all of a cluster's connection Secrets hold. It is absent while the cluster has no certificates. */
export async function addressOf({ config }: ReconcileContext, cluster: Cluster, store: Store) {
  if (!securityEnabled(cluster.spec.security)) return undefined;
  const names = secretNames(cluster.name);
  const [worker, node] = await Promise.all([store.find(names.worker), store.find(names.node)]);
  // The workers' Secret holds the CA no matter who issued the certificates, and both CAs during a rotation.
  const [ca, served] = [valueIn(worker, 'ca.crt'), valueIn(node, `http-${SHARED}.crt`)];
  if (!ca || !served || [worker, node].some(store.isForeign)) return undefined;

  const service = serviceName(cluster);
  const hosts = [...qualified({ cluster, clusterDomain: config.clusterDomain }, service), service];
  const [valid] = namesValidIn(served, hosts);
  const host = valid ?? `${service}.${cluster.namespace}.svc`;
  const port = String(cluster.spec.general.httpPort);
  const warning = `The cluster's HTTP certificate is not valid for ${host}, so a client that checks it refuses the address in the connection Secret. Add that name to the certificate.`;
  return { location: { uri: `https://${host}:${port}`, host, port }, ca, warning: valid ? undefined : warning };
}

export type Address = NonNullable<Awaited<ReturnType<typeof addressOf>>>;
