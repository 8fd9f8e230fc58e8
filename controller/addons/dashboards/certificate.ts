import { attempt, union } from 'es-toolkit';
import type { DashboardsSpec } from '../../../shared/api/cluster/dashboards-spec.ts';
import { type Cluster, serviceName } from '../../../shared/api/cluster/resource.ts';
import { milliseconds } from '../../../shared/api/duration.ts';
import { digest } from '../../../shared/digest.ts';
import { annotations, dashboardsName } from '../../../shared/names.ts';
import type { ReconcileContext } from '../../runtime/context.ts';
import { certifiedHosts } from '../../security/exposed-hosts.ts';
import { signerOf } from '../../security/generated.ts';
import { BACKDATE_MS, createCa, issueLeaf } from '../../security/issue.ts';
import { qualified, secretNames } from '../../security/names.ts';
import { bundle, certificatesIn } from '../../security/pem.ts';
import { type Found, openStore, type Store } from '../../security/store.ts';
import { readSigner, type Signer } from '../../security/supplied.ts';
import { UnusableError, userSecret } from '../../security/user-secret.ts';
import { dataDigest } from '../../workloads/render/followed.ts';

type Tls = NonNullable<DashboardsSpec['tls']>;

/** The Secret that holds `tls.crt` and `tls.key`, and a digest that changes with them. */
export interface ServerCertificate {
  secret: string;
  revision: string;
}

export const generatedSecretName = (cluster: Cluster) => `${dashboardsName(cluster.name)}-cert`;

/** Returns undefined if the operator has no CA key for this cluster. */
async function findSigner(store: Store, cluster: Cluster, { caSecret }: Tls, now: number) {
  const name = caSecret?.name || secretNames(cluster.name).ca;
  const secret = await store.find(name);
  if (!caSecret?.name && !secret?.data?.['ca.key']) return undefined;
  return readSigner(userSecret(secret, name, 'spec.dashboards.tls.caSecret'), now);
}

/** A certificate is due when a third of its lifetime is left, unless it already expires with its CA. */
function isDue(secret: Found, signer: Signer | undefined, now: number) {
  const [leaf] = attempt(() => certificatesIn(atob(secret?.data?.['tls.crt'] ?? '')))[1] ?? [];
  if (!leaf || !secret?.data?.['tls.key']) return true;
  const [start, end] = [leaf.validFromDate.getTime() + BACKDATE_MS, leaf.validToDate.getTime()];
  return now >= end - (end - start) / 3 && end < (signer?.notAfter ?? Infinity);
}

async function generate(context: ReconcileContext, store: Store, cluster: Cluster, tls: Tls, now: number) {
  const name = generatedSecretName(cluster);
  const live = await store.find(name);
  if (store.isForeign(live)) {
    const advice = 'Remove it, or name it in spec.dashboards.tls.secret without generate.';
    throw new UnusableError('SecretNameTaken', `Secret "${name}" is not this cluster's. ${advice}`);
  }
  const service = dashboardsName(serviceName(cluster));
  const own = [service, ...qualified({ cluster, clusterDomain: context.config.clusterDomain }, service), 'localhost'];
  const names = union(own, certifiedHosts(context, cluster, 'dashboards'));
  const lifetimeMs = milliseconds(tls.duration ?? '8760h');
  const found = await findSigner(store, cluster, tls, now);
  const recipe = digest([found?.cert, lifetimeMs, names]);
  if (live?.metadata.annotations?.[annotations.applied] === recipe && !isDue(live, found, now)) {
    return store.write(live, { name });
  }
  const signer = found ?? signerOf(await createCa(service, now, lifetimeMs));
  const { cert, key } = await issueLeaf(signer, {
    commonName: service,
    unit: cluster.name,
    names,
    usages: ['server'],
    issuedAt: now,
    notAfter: Math.min(now + lifetimeMs, signer.notAfter),
  });
  const files = { 'tls.crt': cert, 'tls.key': key, 'ca.crt': bundle(signer.cas) };
  return store.write(live, { name, files, annotations: { [annotations.applied]: recipe } });
}

async function supplied(store: Store, name: string) {
  const secret = await store.find(name);
  const { text } = userSecret(secret, name, 'spec.dashboards.tls.secret');
  return { metadata: { name }, data: { cert: text('tls.crt'), key: text('tls.key') } };
}

/** The certificate that Dashboards serves to browsers. A generated one is issued or renewed when needed. */
export async function serverCertificate(
  context: ReconcileContext,
  cluster: Cluster,
  now = Date.now(),
): Promise<ServerCertificate | undefined> {
  const tls = cluster.spec.dashboards?.tls;
  if (!tls?.enable) return undefined;
  const store = openStore(context, cluster);
  const own = tls.generate ? undefined : tls.secret?.name;
  const secret = await (own ? supplied(store, own) : generate(context, store, cluster, tls, now));
  // Nobody can guess a private key, so its digest needs no HMAC.
  return { secret: secret.metadata.name, revision: dataDigest(cluster, secret) };
}
