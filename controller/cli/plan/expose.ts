/** What an edit does to the objects of `spec.expose`. None of it stops the cluster, so a refusal is a note too. */
import { compact, difference, isEqual } from 'es-toolkit';
import { type Target, TARGETS } from '../../../shared/api/cluster/expose-spec.ts';
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import { securityEnabled } from '../../../shared/api/cluster/security-spec.ts';
import type { ClusterSpec } from '../../../shared/api/cluster/spec.ts';
import { hasStatus, type Kubernetes } from '../../../shared/kubernetes/api.ts';
import { services } from '../../../shared/kubernetes/kinds.ts';
import { listed } from '../../../shared/reason.ts';
import { isRefusal } from '../../../shared/reconcile/errors.ts';
import { type Exposed, exposedOf } from '../../addons/expose/backend.ts';
import { serversTransports } from '../../addons/expose/kinds.ts';
import { nameOf, type Part, renderParts, renderService, TRUST_KINDS } from '../../addons/expose/objects.ts';
import { missingCrd, policyReminder } from '../../addons/expose/readiness.ts';
import { REPORTED } from '../../addons/expose/reconcile.ts';
import { isExposing, lacksRight, readUncached } from '../../addons/expose/write.ts';
import type { Context } from '../../runtime/context.ts';
import { NameTakenError } from '../../runtime/ensure.ts';
import { isDirect, urlOf } from '../../security/exposed-urls.ts';

interface Inputs {
  context: Context;
  /** Unlike the context's, it sends dry runs and reports every refusal. */
  kubernetes: Kubernetes;
  unknown: (what: string) => void;
}

const SUBJECTS: Record<Target, string> = { api: 'The REST API', dashboards: 'Dashboards' };

/** A preview reads no Secret, so it leaves out the copies of the CA, and takes a name for the one in the certificate. */
function partsOf(exposed: Exposed | undefined): Part[] {
  if (!exposed) return [];
  const served = exposed.tls && { certificate: '', ca: '', serverName: exposed.cluster.name, loading: false };
  const parts = renderParts(exposed, served).filter(({ kind }) => !TRUST_KINDS.includes(kind));
  return [{ kind: services, object: renderService(exposed) }, ...parts];
}

async function obstacleTo({ kubernetes, unknown }: Inputs, exposed: Exposed, { kind, object }: Part) {
  if (!object) return undefined;
  try {
    const live = await readUncached(kubernetes, kind, object.metadata);
    if (live === null) return missingCrd(exposed, kind)?.message;
    if (live && !isExposing(live, exposed.cluster.name, exposed.target))
      return new NameTakenError(kind, object).message;
    // A new cluster has no UID yet, and a user may lack the right to set an owner.
    return void (await kubernetes.dryRun(kind, {
      ...object,
      metadata: { ...object.metadata, ownerReferences: live?.metadata.ownerReferences },
    }));
  } catch (error) {
    if (lacksRight(error)) {
      if (kind !== serversTransports) unknown(`Whether Kubernetes accepts the ${kind.kind}: you may not dry-run one.`);
      return undefined;
    }
    // The namespace is among the manifests, and does not exist yet.
    if (hasStatus(error, 404)) return undefined;
    if (!isRefusal(error)) throw error;
    return `Kubernetes refuses the ${kind.kind}: ${error.message}`;
  }
}

const kindsOf = (parts: Part[]) => parts.filter(({ kind }) => kind !== serversTransports).map(({ kind }) => kind.kind);

function opening(exposed: Exposed) {
  const { cluster, target, service, tls } = exposed;
  const { type = 'ClusterIP', loadBalancerSourceRanges: ranges } = service ?? {};
  const [, ...others] = kindsOf(partsOf(exposed));
  const assigned = type === 'NodePort' ? 'a port that Kubernetes assigns' : "the load balancer's address";
  const sentences = [
    `${SUBJECTS[target]} is exposed at ${urlOf(exposed, undefined) ?? assigned}, by ${listed([`Service (${type})`, ...others])} "${nameOf(cluster, target)}".`,
    type === 'LoadBalancer' && `The load balancer lets in ${ranges ? listed(ranges) : 'every address'}.`,
    !securityEnabled(cluster.spec.security)
      ? 'The cluster has no security, so whoever reaches it can read and delete all its data.'
      : !tls && isDirect(exposed) && 'Passwords travel in plain text.',
    policyReminder(exposed),
  ];
  return compact(sentences).join(' ');
}

function closing(was: Exposed, is: Exposed | undefined) {
  const { cluster, target } = was;
  const gone = difference(kindsOf(partsOf(was)), kindsOf(partsOf(is)));
  const losesAddress = was.service?.type === 'LoadBalancer' && is?.service?.type !== 'LoadBalancer';
  const sentences = [
    !is && `${SUBJECTS[target]} is no longer exposed.`,
    gone.length > 0 && `The operator deletes ${listed(gone)} "${nameOf(cluster, target)}".`,
    losesAddress && "The load balancer's address is released, and a later one may differ.",
  ];
  return compact(sentences).join(' ');
}

async function notesOn(inputs: Inputs, was: Exposed | undefined, is: Exposed | undefined) {
  const [before, after] = [was, is].map((exposed) => partsOf(exposed).map(({ object }) => object));
  if (isEqual(before, after) && isEqual(was?.hosts, is?.hosts)) return [];
  if (!is) return [was && closing(was, is)];
  const obstacles = compact(await Promise.all(partsOf(is).map((part) => obstacleTo(inputs, is, part))));
  const supplied =
    is.ingress?.tlsSecretName || (is.tls && !is.tls.generated && (is.ingress ?? isDirect(is)) && is.tls.secret);
  if (supplied)
    inputs.unknown(`Whether the certificate in Secret "${supplied}" has the hosts of spec.expose.${is.target}.`);
  return [
    opening(is),
    was && closing(was, is),
    ...obstacles.map((obstacle) => `${REPORTED[is.target].type} will be false. ${obstacle}`),
  ];
}

/** `before` is the spec that the operator is following now. */
export async function exposeNotes(inputs: Inputs, cluster: Cluster, before: ClusterSpec | undefined) {
  if (cluster.spec.paused) return [];
  const notes = TARGETS.map((target) => {
    const was = before && exposedOf(inputs.context, { ...cluster, spec: before }, target);
    return notesOn(inputs, was, exposedOf(inputs.context, cluster, target));
  });
  return compact((await Promise.all(notes)).flat());
}
