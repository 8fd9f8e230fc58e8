/** Each kind of interruption. One that cannot be made at this instant gives `undefined`, and is tried again. */
import { conditionOf, get, isPodReady, kubectl } from '../../harness/kubernetes.ts';
import { controllerPods, OPERATOR_NAMESPACE } from '../../harness/operator.ts';
import { killContainers, killController } from '../../harness/sandbox-powers.ts';
import { damageBlobs, damages } from './blobs.ts';
import type { Moment, Progress } from './progress.ts';
import type { Run } from './run.ts';

export type Kind = keyof typeof interruptions;

export interface Planned {
  kind: Kind;
  moment: Moment;
  /** From when that moment is first seen. */
  afterMs: number;
  /** Of blobs: those of every shard that is being read stay unreadable until the request has ended or is stalled. */
  lasting?: boolean;
}

export interface Made {
  what: string;
  /** Whether the request may fail because of it. The death of a worker or a controller is no excuse. */
  excuses?: boolean;
  /** For how long a restore must stay slow. */
  slowMs?: number;
  /** Called with the request until it says what it has put right. */
  undo?: (request) => Promise<string | undefined>;
}

type Interruption = (run: Run, progress: Progress, planned: Planned) => Promise<Made | undefined>;

/** The kubelet reports a dead container as running for a moment. */
const killedWorkers = new Set<string>();

const worker: Interruption = async (_run, { worker: pod }) => {
  if (!pod || killedWorkers.has(pod.metadata.uid) || (await killContainers(pod)) === 0) return undefined;
  killedWorkers.add(pod.metadata.uid);
  return { what: `killed worker ${pod.metadata.name}` };
};

const node: Interruption = async ({ cluster, nodes, random }, { hasAllNodes }) => {
  const pods = hasAllNodes ? (await cluster.pods()).filter(isPodReady) : [];
  if (pods.length < nodes) return undefined;
  const pod = random.pick(pods);
  if ((await killContainers(pod)) === 0) return undefined;
  // The kubelet's back-off would grow with each kill.
  await cluster.kubectl(['delete', 'pod', pod.metadata.name, '--grace-period=1', '--wait=false']);
  return { what: `killed node ${pod.metadata.name}`, excuses: true };
};

const LEASE = 'opensearch-operator';
/** All clusters share the controller, which must get some work done between two kills. */
const CONTROLLER_LIFE_MS = 20_000;
let controllerKilledAt = 0;

const controller: Interruption = async () => {
  const isSpared = () => Date.now() - controllerKilledAt < CONTROLLER_LIFE_MS;
  if (isSpared()) return undefined;
  const [lease, pods] = await Promise.all([get(OPERATOR_NAMESPACE, 'leases', LEASE), controllerPods()]);
  const leader = pods.find(({ metadata }) => lease.spec.holderIdentity?.startsWith(`${metadata.name}_`));
  if (!leader || !pods.every(isPodReady) || isSpared()) return undefined;
  controllerKilledAt = Date.now();
  if ((await killController()) === 0) return undefined;
  // In place of waiting for the dead leader's Lease to run out.
  const released = JSON.stringify({ spec: { holderIdentity: null } });
  await kubectl(['patch', 'lease', LEASE, '-n', OPERATOR_NAMESPACE, '--type=merge', '-p', released]);
  return { what: `killed controller ${leader.metadata.name}` };
};

const hibernation: Interruption = async ({ cluster }, { hasAllNodes }) => {
  if (!hasAllNodes) return undefined;
  await cluster.patch({ hibernate: true });
  async function undo() {
    if ((await cluster.status()).phase !== 'Hibernated') return undefined;
    await cluster.patch({ hibernate: false });
    return 'woke the hibernated cluster';
  }
  // Long enough for the nodes to stop in mid-copy, unless the operator waits.
  return { what: 'set hibernate', excuses: true, slowMs: 8000, undo };
};

/** A worker that is killed three times stalls a request too. */
function hasGivenUp(request) {
  const stalled = conditionOf(request, 'Stalled');
  return request.status.completionTime || (stalled?.status === 'True' && stalled.reason !== 'JobFailed');
}

const blob: Interruption = async ({ folder, random }, { copying }, { lasting }) => {
  if (copying.length === 0) return undefined;
  const shards = lasting || random.chance(0.5) ? copying : [random.pick(copying)];
  const damage = random.pick(damages);
  const { count, repair } = damageBlobs(folder, shards, damage);
  if (count === 0) return undefined;
  const ms = lasting ? Infinity : 500 + random.below(4000);
  const repairAt = Date.now() + ms;
  async function undo(request) {
    if (Date.now() < repairAt && !hasGivenUp(request)) return undefined;
    repair();
    return 'put the blobs right';
  }
  const names = shards.map(({ index, shard }) => `${index}/${shard}`).join(', ');
  const period = lasting ? 'until it ends or stalls' : `for ${ms} ms`;
  return { what: `made ${count} blobs of ${names} ${damage} ${period}`, excuses: true, undo };
};

export const interruptions = { node, worker, controller, hibernation, blob };
