/** Why a client could not use the URL of a target yet. */
import { X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import { attempt, compact } from 'es-toolkit';
import type { Kind, Resource, Stored } from '../../../shared/kubernetes/api.ts';
import type { Service } from '../../../shared/kubernetes/kinds.ts';
import { listed, type Reason, stalled, waiting } from '../../../shared/reason.ts';
import type { ReconcileContext } from '../../runtime/context.ts';
import { certifiedHosts } from '../../security/exposed-hosts.ts';
import { isDirect } from '../../security/exposed-urls.ts';
import { memoized } from '../../security/memoize.ts';
import { openStore } from '../../security/store.ts';
import { userSecret } from '../../security/user-secret.ts';
import type { Exposed, Served } from './backend.ts';
import { backendTlsPolicies, type Custom, httpRoutes, type Ingress, serversTransports, type Verdict } from './kinds.ts';
import { frontSecret, TRAEFIK_TRANSPORT } from './objects.ts';

export function serviceProblem({ metadata, spec, status }: Stored<Service>) {
  if (metadata.deletionTimestamp)
    return waiting('AddressPending', `Service "${metadata.name}" is being deleted. The operator will create it again.`);
  if (spec?.type !== 'LoadBalancer' || status?.loadBalancer?.ingress?.length) return undefined;
  const advice = 'Read its Events, and check that this Kubernetes has a provider of load balancers.';
  return waiting('AddressPending', `Service "${metadata.name}" has no load balancer yet. ${advice}`);
}

export function ingressProblem({ metadata, status }: Stored<Ingress>) {
  if (status?.loadBalancer?.ingress?.length) return undefined;
  const advice = 'Check that className is the class of a running ingress controller.';
  return waiting('AddressPending', `No ingress controller has given Ingress "${metadata.name}" an address. ${advice}`);
}

/** A Gateway's conditions may describe an earlier spec. */
const current = ({ metadata }: Stored<Custom>, { conditions = [] }: Verdict) =>
  conditions.filter(({ observedGeneration = metadata.generation }) => observedGeneration === metadata.generation);

/** Takes a route or its BackendTLSPolicy. */
export function gatewayRefusal({ kind }: Kind<Resource>, object: Stored<Custom>) {
  const refusal = (object.status?.parents ?? object.status?.ancestors ?? [])
    .flatMap((verdict) => current(object, verdict))
    .find(({ type, status }) => ['Accepted', 'ResolvedRefs'].includes(type) && status === 'False');
  const grounds = refusal && compact([refusal.reason, refusal.message]).join(': ');
  return refusal && stalled('RouteRefused', `A Gateway refuses ${kind} "${object.metadata.name}" (${grounds}).`);
}

export function routeProblem({ route, cluster }: Exposed, object: Stored<Custom>) {
  const idOf = ({ name, namespace = cluster.namespace, sectionName }: NonNullable<Verdict['parentRef']>) =>
    compact([namespace, name, sectionName]).join('/');
  const accepting = (object.status?.parents ?? [])
    .filter((verdict) => current(object, verdict).some(({ type, status }) => type === 'Accepted' && status === 'True'))
    .map(({ parentRef }) => parentRef && idOf(parentRef));
  const silent = route?.parentRefs.map(idOf).filter((id) => !accepting.includes(id)) ?? [];
  const message = `Gateway ${listed(silent)} has not accepted HTTPRoute "${object.metadata.name}" yet. Check that it exists, and that its controller runs.`;
  return gatewayRefusal(httpRoutes, object) ?? (silent.length > 0 ? waiting('AddressPending', message) : undefined);
}

/** Only Traefik needs a ServersTransport, and not if the user has named their own. */
export function missingCrd({ ingress, service }: Exposed, kind: Kind<Resource>) {
  const fault = `Kubernetes does not serve ${kind.kind} ${kind.apiVersion}`;
  if (kind === serversTransports) {
    const isNeeded = ingress?.className?.includes('traefik') && !service?.annotations?.[TRAEFIK_TRANSPORT];
    return isNeeded
      ? stalled('CrdMissing', `${fault}, by which Traefik verifies the pods. Install its CRDs.`)
      : undefined;
  }
  const purpose = kind === backendTlsPolicies ? ', by which a Gateway speaks TLS to the pods' : '';
  return stalled('CrdMissing', `${fault}${purpose}. Install the CRDs of the Gateway API 1.4 or later.`);
}

/** An unreadable certificate is valid for no host. */
const hostsMissingIn = memoized((pem: string, hosts: string[]) => {
  const [, certificate] = attempt(() => new X509Certificate(pem));
  return hosts.filter((host) => !(isIP(host) ? certificate?.checkIP(host) : certificate?.checkHost(host)));
});

const lacking = (secret: string, hosts: string[], advice: string) =>
  stalled('HostNotInCertificate', `The certificate in Secret "${secret}" is not valid for ${listed(hosts)}. ${advice}`);

const REPLACE = 'Replace it with one that is.';

export const LOADING = waiting('CertificatesLoading', 'The pods are loading a certificate that has the hosts.');

/** Checks the certificate of the pods, if clients see it. */
export function servedProblem(context: ReconcileContext, exposed: Exposed, hosts: string[], served: Served) {
  const { cluster, target, tls, ingress } = exposed;
  if (!tls || !(isDirect(exposed) || (ingress && frontSecret(exposed) === tls.secret))) return undefined;
  const missing = hostsMissingIn(served.certificate, hosts);
  if (missing.length === 0) return undefined;
  if (!tls.generated)
    return lacking(tls.secret, missing, isDirect(exposed) ? REPLACE : `${REPLACE} Or set ingress.tlsSecretName.`);
  const advice = `These nodes restart to load a certificate, so the operator adds no address unasked. Put it, or a DNS name for it, in spec.expose.${target}.hosts.`;
  return certifiedHosts(context, cluster, target).length > 0 ? LOADING : lacking(tls.secret, missing, advice);
}

/** Checks the certificate that the user has named for the Ingress. It throws if its Secret is missing. */
export async function frontProblem(context: ReconcileContext, exposed: Exposed): Promise<Reason | undefined> {
  const { cluster, target, tls, ingress, hosts = [] } = exposed;
  const name = ingress?.tlsSecretName;
  if (!name || name === tls?.secret) return undefined;
  const field = `spec.expose.${target}.ingress.tlsSecretName`;
  const missing = hostsMissingIn(
    userSecret(await openStore(context, cluster).find(name), name, field).text('tls.crt'),
    hosts,
  );
  return missing.length > 0 ? lacking(name, missing, REPLACE) : undefined;
}

/** The operator cannot tell which peers a proxy or a load balancer appears as, so it only reminds. */
export function policyReminder({ cluster, target }: Exposed) {
  const field = `spec.networkPolicy.${target === 'api' ? 'clients' : 'dashboardsClients'}`;
  return cluster.spec.networkPolicy?.enable ? `Only the peers in ${field} get through to the pods.` : undefined;
}
