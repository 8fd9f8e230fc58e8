/** Finds the pods whose machines are marked for removal or deleted, and whether they could run elsewhere. */
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import { nodes, type Pod, pods } from '../../../shared/kubernetes/kinds.ts';
import type { Marked, Observed, ObservedPod } from '../../../shared/planning/model.ts';
import { isOnHostPath, sameSpec } from '../../../shared/planning/pools/nodes.ts';
import { own } from '../../../shared/planning/state.ts';
import type { Context } from '../../runtime/context.ts';
import { type Machine, machineOf } from '../../runtime/machines.ts';
import { cachedIn } from '../../runtime/metadata.ts';
import type { Revision } from '../render/revision.ts';
import { volumeOf } from './locality.ts';
import { revisionInfoOf } from './revision-info.ts';
import { admits, couldReturnTo, markOf, type NodeSelector, obstacleTo } from './scheduling.ts';

interface Inputs {
  context: Context;
  cluster: Cluster;
  observed: Observed;
  /** What the spec asks of each pool. */
  revisions: Revision[];
  machines: ReadonlyMap<string, Machine>;
}

/** The cache holds no pod's scheduling rules. This is keyed by the cached pod, so an entry is dropped with it. */
const fullSpecs = new WeakMap<object, Pod['spec']>();

/** The rules that the next pod will have. The present pod shows them best, because a webhook may have added some. */
async function nextSpecOf({ context, cluster, observed, revisions }: Inputs, { name, pool, revision }: ObservedPod) {
  const asked = revisions.find((one) => one.pool === pool);
  if (asked && !observed.record.failed && !sameSpec(revisionInfoOf(asked), revision)) return asked.template.spec;
  const cached = cachedIn(context, pods, cluster, name);
  if (cached && !fullSpecs.has(cached))
    fullSpecs.set(cached, (await context.kubernetes.get(pods, cached.metadata))?.spec);
  const spec = cached && fullSpecs.get(cached);
  // The operator has added this pod's machine to its node affinity.
  return spec && asked && isOnHostPath(revision) ? { ...spec, affinity: asked.template.spec?.affinity } : spec;
}

/** The one machine on which a pod that is not scheduled can run, as a name and as a selector. */
function pinOf({ observed }: Inputs, pod: ObservedPod, local: NodeSelector) {
  const host = isOnHostPath(pod.revision) ? own(observed.record.hosts ?? {}, pod.name)?.name : undefined;
  const byName = {
    nodeSelectorTerms: [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [host ?? ''] }] }],
  };
  const selector: NodeSelector = host ? byName : local;
  const [{ matchFields = [], matchExpressions = [] } = {}] = selector?.nodeSelectorTerms ?? [];
  return (
    selector && { selector, name: [...matchFields, ...matchExpressions].flatMap(({ values = [] }) => values).join('/') }
  );
}

/** The informer may not have seen a new machine yet, so the API server is asked before a claim is deleted. */
async function isDeleted({ context, observed }: Inputs, selector: NodeSelector) {
  const current = observed.fresh ? await context.kubernetes.list(nodes, undefined) : [];
  return !current.some((node) => admits(selector, machineOf(node)));
}

async function markedOf(inputs: Inputs, pod: ObservedPod): Promise<Marked | undefined> {
  const { context, cluster, observed, machines } = inputs;
  const claim = pod.revision.volume === 'claim' ? observed.claims.find(({ node }) => node === pod.name) : undefined;
  const volume = claim && (await volumeOf(context, cluster, claim));
  const pin = pod.host ? undefined : pinOf(inputs, pod, volume?.local === true ? volume.reach : undefined);
  const all = [...machines.values()];
  const from = pin ? all.find((machine) => admits(pin.selector, machine)) : machines.get(pod.host ?? '');
  // A machine of that name may only lack the label by which its volumes know it, until a storage driver has started.
  if (pin && !from && !machines.has(pin.name) && (await isDeleted(inputs, pin.selector)))
    return { machine: pin.name, mark: 'has been deleted', deleted: true };
  // A machine that does not answer may only be restarting, and could not stop its pods.
  const mark = from?.ready && markOf(from);
  const spec = mark && (await nextSpecOf(inputs, pod));
  if (!spec) return undefined;
  // A temporary node may take the only spare machine. The move must still go on, because it saves the shards.
  const isTemporary = ({ pool, ordinal }: ObservedPod) =>
    !!own(observed.record.temporaryNodes ?? {}, pool) &&
    ordinal === cluster.spec.nodePools.find(({ component }) => component === pool)?.replicas;
  const others = observed.pods.filter((other) => other !== pod && !isTemporary(other));
  const neighbours = others.flatMap(({ name, host = '' }) => {
    const machine = machines.get(host);
    return machine ? { labels: cachedIn(context, pods, cluster, name)?.metadata.labels ?? {}, machine } : [];
  });
  const obstacle = obstacleTo({ spec, volume: volume?.local ? undefined : volume?.reach, neighbours }, from, all);
  return { machine: from.name, mark, obstacle, tolerated: couldReturnTo(spec, from) };
}

export async function withMarks(context: Context, cluster: Cluster, revisions: Revision[], observed: Observed) {
  const machines = context.machines?.all();
  if (!machines) return context.machines?.isAwaited() ? { ...observed, awaitsMachines: true } : observed;
  const inputs = { context, cluster, observed, revisions, machines };
  const isConcerned = ({ host, running }: ObservedPod) => {
    const machine = machines.get(host ?? '');
    return host ? machine && markOf(machine) : !running;
  };
  const marked = await Promise.all(
    observed.pods.map(async (pod) => (isConcerned(pod) ? { ...pod, marked: await markedOf(inputs, pod) } : pod)),
  );
  return { ...observed, pods: marked, seesMachines: true } satisfies Observed;
}
