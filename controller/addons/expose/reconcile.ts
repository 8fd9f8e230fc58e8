/** Follows `spec.expose`. Each target has a condition of its own, and neither holds up the cluster or its `Ready`. */
import { compact, difference, sortBy, uniqBy } from 'es-toolkit';
import { type Target, TARGETS } from '../../../shared/api/cluster/expose-spec.ts';
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import type { ClusterStatus } from '../../../shared/api/cluster/status.ts';
import type { Kind, Resource, Stored } from '../../../shared/kubernetes/api.ts';
import { configMaps, secrets, services } from '../../../shared/kubernetes/kinds.ts';
import { listed, type Reason, waiting } from '../../../shared/reason.ts';
import { isConflict, problemOf } from '../../../shared/reconcile/errors.ts';
import type { ReconcileContext } from '../../runtime/context.ts';
import { cachedIn } from '../../runtime/metadata.ts';
import { exposedService } from '../../security/exposed-hosts.ts';
import { hostsOf, isDirect, urlOf } from '../../security/exposed-urls.ts';
import { UnusableError } from '../../security/user-secret.ts';
import { conditionInput, type ConditionInput } from '../../status/conditions.ts';
import { type Exposed, exposedOf, servedBy } from './backend.ts';
import { backendTlsPolicies, httpRoutes, ingresses, PROXY_KINDS } from './kinds.ts';
import { nameOf, type Part, renderParts, renderService, TRUST_KINDS } from './objects.ts';
import * as readiness from './readiness.ts';
import { keep, lacksRight, recordedKinds, recordKinds, remove } from './write.ts';

export const REPORTED = {
  api: { type: 'UrlReady', field: 'url' },
  dashboards: { type: 'DashboardsUrlReady', field: 'dashboardsUrl' },
} as const;

export const isUrlCondition = ({ type }: ConditionInput) => TARGETS.some((target) => REPORTED[target].type === type);

const RBAC_ADVICE = 'Apply the RBAC rules that came with this version of the operator.';

/** Collects problems, so that a part that fails stops no other. Only a conflict is thrown. */
function collector() {
  const problems: (Reason | undefined)[] = [];
  async function attempt<T>(action: () => Promise<T>) {
    try {
      return await action();
    } catch (error) {
      const problem = error instanceof UnusableError ? error.problem : problemOf(error);
      problems.push(problem, lacksRight(error) ? { ...problem, message: RBAC_ADVICE } : undefined);
      return undefined;
    }
  }
  return { problems, attempt };
}
type Collector = ReturnType<typeof collector>;

function trustedNow(context: ReconcileContext, { cluster, target }: Exposed) {
  const name = nameOf(cluster, target, secrets);
  const encoded = cachedIn(context, secrets, cluster, name)?.data?.['ca.crt'];
  return encoded ? atob(encoded) : cachedIn(context, configMaps, cluster, name)?.data?.['ca.crt'];
}

/** Gives the kinds that could not be removed. */
async function removeAll(
  context: ReconcileContext,
  cluster: Cluster,
  target: Target,
  kinds: Kind<Resource>[],
  { attempt }: Collector,
) {
  const left: Kind<Resource>[] = [];
  for (const kind of kinds)
    if (!(await attempt(() => remove(context, kind, cluster, target).then(() => true)))) left.push(kind);
  return left;
}

function partProblem(exposed: Exposed, kind: Kind<Resource>, stored: Stored<Resource> | undefined) {
  if (!stored) return readiness.missingCrd(exposed, kind);
  if (kind === ingresses) return readiness.ingressProblem(stored);
  if (kind === httpRoutes) return readiness.routeProblem(exposed, stored);
  return kind === backendTlsPolicies ? readiness.gatewayRefusal(kind, stored) : undefined;
}

async function keepParts(context: ReconcileContext, exposed: Exposed, parts: Part[], { attempt, problems }: Collector) {
  for (const { kind, object } of parts)
    if (object) await attempt(async () => problems.push(partProblem(exposed, kind, await keep(context, kind, object))));
}

/** `stale` has the unwatched kinds of which an object may exist. */
async function expose(context: ReconcileContext, exposed: Exposed, stale: Kind<Resource>[], collected: Collector) {
  const { cluster, target } = exposed;
  const { attempt, problems } = collected;
  const served = await attempt(() => servedBy(context, exposed, trustedNow(context, exposed)));
  const parts = renderParts(exposed, served);
  const wanted = parts.map(({ kind }) => kind);
  const left = await removeAll(context, cluster, target, difference([...stale, ...TRUST_KINDS], wanted), collected);
  const kept = await attempt(() => keep(context, services, renderService(exposed)));
  const own = kept ?? exposedService(context, cluster, target);
  // Without the operator's own Service, a proxy would publish whichever has its name.
  if (!own) return {};
  const service = await attempt(() => recordKinds(context, own, [...wanted, ...left]));
  if (service) await keepParts(context, exposed, parts, collected);

  const hosts = hostsOf(exposed, own);
  problems.push(readiness.serviceProblem(own), served && readiness.servedProblem(context, exposed, hosts, served));
  problems.push(await attempt(() => readiness.frontProblem(context, exposed)));
  const url = urlOf(exposed, own);
  const others = hosts.length > 1 && `Its hosts are ${listed(hosts, hosts.length)}.`;
  const message = compact([`The URL is ${url}.`, others, readiness.policyReminder(exposed)]).join(' ');
  return { url, ready: waiting('Exposed', message), loading: served?.loading && isDirect(exposed) };
}

/** An invalid spec pauses the cluster but not its certificates, so the proxy must still learn of a new CA. */
async function followCa(context: ReconcileContext, exposed: Exposed, collected: Collector) {
  const served = await collected.attempt(() => servedBy(context, exposed, trustedNow(context, exposed)));
  const exists = ({ kind, object }: Part) => object && context.cache.get(kind, object.metadata);
  const copies = renderParts(exposed, served).filter((part) => TRUST_KINDS.includes(part.kind) && exists(part));
  await keepParts(context, exposed, copies, collected);
}

const PAUSED = waiting('Paused', 'The objects of spec.expose are left as they are while the cluster is paused.');
const HIBERNATED = waiting('Hibernated', 'No pod answers while the cluster hibernates. The address is kept.');

/** What somebody must act on comes first. Hibernation comes before the other waits, because it outlasts them. */
function rankOf(problem: Reason) {
  if (problem.message === RBAC_ADVICE) return 3;
  if (problem.stalled) return 0;
  return problem === HIBERNATED ? 1 : 2;
}

async function reconcileTarget(context: ReconcileContext, cluster: Cluster, target: Target, status: ClusterStatus) {
  const { type, field } = REPORTED[target];
  const earlier = status.conditions?.find((condition) => condition.type === type);
  const exposed = exposedOf(context, cluster, target);
  const collected = collector();
  function failing(...more: (Reason | false | undefined)[]) {
    const all = uniqBy(compact([...collected.problems, ...more]), ({ message }) => message);
    const ordered = sortBy(all, [rankOf]);
    const message = ordered.map(({ message }) => message.replace(/[^.]$/, '$&.')).join(' ');
    return ordered[0] && conditionInput(type, false, { ...ordered[0], message });
  }

  if (cluster.spec.paused) {
    if (exposed) await followCa(context, exposed, collected);
    return { condition: (exposed ?? earlier) && failing(PAUSED), url: status[field] };
  }
  const service = exposedService(context, cluster, target);
  // The Service lists the other objects. If somebody has deleted it, only the condition tells that there may be any.
  const stale = service ? recordedKinds(service) : earlier ? PROXY_KINDS : [];
  if (!exposed) {
    await removeAll(context, cluster, target, [...stale, ...TRUST_KINDS, services], collected);
    return { condition: failing(), url: undefined };
  }
  const { url, ready, loading } = await expose(context, exposed, stale, collected);
  // A renewal also loads a certificate, but the one before it has the same hosts.
  const wasReady = earlier?.status === 'True' && earlier.message === ready?.message;
  const waitsFor = cluster.spec.hibernate ? HIBERNATED : loading && !wasReady && readiness.LOADING;
  return { condition: failing(waitsFor) ?? (ready && conditionInput(type, true, ready)), url };
}

export interface Urls {
  conditions: ConditionInput[];
  fields: Pick<ClusterStatus, 'url' | 'dashboardsUrl'>;
}

export async function reconcileExpose(context: ReconcileContext, cluster: Cluster, status: ClusterStatus) {
  const urls: Urls = { conditions: [], fields: {} };
  for (const target of TARGETS) {
    const { type, field } = REPORTED[target];
    const { condition, url } = await reconcileTarget(context, cluster, target, status).catch((error: unknown) => {
      if (!isConflict(error)) throw error;
      // The change that caused a conflict brings another reconcile.
      return { condition: status.conditions?.find((one) => one.type === type), url: status[field] };
    });
    urls.conditions.push(...compact([condition]));
    urls.fields[field] = url;
  }
  return urls;
}
