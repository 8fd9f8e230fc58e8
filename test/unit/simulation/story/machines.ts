/** Kubernetes nodes that are cordoned, drained and deleted. */
import { checkEviction } from '../invariants/evictions.ts';
import { endPod, HOSTS, zoneOf } from '../kubernetes/kubelet.ts';
import { put, resourceOf } from '../kubernetes/store.ts';
import { mayEvict } from '../kubernetes/workloads.ts';
import { tick } from '../tick.ts';
import { demand, note, type World } from '../world.ts';
import { apply, type Happening } from './edits.ts';
import { deletePod, inject, loseVolume } from './faults.ts';

const MOST_TICKS = 1500;

function cordon(world: World, hosts: string[]) {
  note(world, `CORDON ${hosts}`);
  for (const host of hosts) world.cordoned.add(host);
  world.leader.asleepUntil = 0;
}

export function uncordon(world: World, hosts = [...world.cordoned]) {
  if (hosts.length === 0) return;
  note(world, `UNCORDON ${hosts}`);
  const { disruption } = resourceOf(world).record;
  if (disruption?.move && hosts.includes(world.api.pods.get(disruption.nodes[0].name)?.host))
    world.reached.add('a move was cancelled');
  for (const host of hosts) {
    world.cordoned.delete(host);
    world.blame.uncordonedAt.set(host, world.now);
  }
  world.leader.asleepUntil = 0;
}

const podsOn = ({ api }: World, host: string) => [...api.pods.values()].filter((pod) => pod.host === host);

/** One round of `kubectl drain`. */
function evictFrom(world: World, host: string) {
  for (const pod of podsOn(world, host)) {
    const granted = mayEvict(world, pod.name);
    checkEviction(world, pod.name, granted);
    if (!granted) continue;
    note(world, `FAULT ${pod.name} is evicted`);
    deletePod(world, pod);
  }
}

export function replaceLocalVolumes(world: World, changes = {}) {
  apply(world, { ...resourceOf(world).spec, replaceLocal: true, ...changes });
}

/** Cordons each machine in turn, and evicts whenever nothing else moves. Every drain must end. */
export async function drainEveryMachine(world: World) {
  replaceLocalVolumes(world);
  for (const host of HOSTS) {
    cordon(world, [host]);
    for (let ticks = 0; ticks < MOST_TICKS && podsOn(world, host).length > 0; ticks++)
      if (!(await tick(world)) && world.idleTicks > 2) evictFrom(world, host);
    const reasons = () => JSON.stringify([world.lastPlan.reasons, world.lastPlan.moveBlocked]);
    demand(podsOn(world, host).length === 0, 'drains end', () => `${host} keeps a pod: ${reasons()}`);
    uncordon(world, [host]);
  }
}

/** With marks that stay, no node may be moved again and again. */
export async function restWhileCordoned(world: World) {
  let movedAt = world.now;
  // The autoscaler tries a stalled drain again after each cool-down, for as long as the marks hold a rollout half done.
  const isTakenBack = ({ time, message }) => Date.parse(time) > movedAt && message.includes('cannot spare');
  const onlyRetries = () => resourceOf(world).marks?.some(({ decisions }) => decisions.filter(isTakenBack).length >= 3);
  for (let ticks = 0; world.cordoned.size > 0 && world.idleTicks < 4 && !onlyRetries(); ticks++) {
    if (resourceOf(world).record.disruption?.move) movedAt = world.now;
    demand(ticks < MOST_TICKS, 'moves come to rest', () => JSON.stringify(world.lastPlan.reasons));
    await tick(world);
  }
  uncordon(world);
  world.idleTicks = 0;
}

export const machines: Record<string, Happening> = {
  cordon(world, choice) {
    const host = choice.pick([...world.api.pods.values()])?.host ?? choice.pick(HOSTS);
    const zone = HOSTS.filter((other) => zoneOf(other) === zoneOf(host));
    cordon(world, choice.pick([[host], [host], [host], zone, [host, choice.pick(HOSTS)], HOSTS]));
    if (choice.chance(0.4)) replaceLocalVolumes(world, { restartOnCordon: choice.chance(0.5) });
    if (choice.chance(0.3)) evictFrom(world, host);
  },
  uncordon: (world) => uncordon(world),
  async uncordonDuringMove(world, choice) {
    const stage = choice.pick(['Preparing', 'Spending', 'Spent']);
    const isDue = ({ disruption } = resourceOf(world).record) => disruption?.move && disruption.stage === stage;
    for (let ticks = 0; ticks < 30 && world.cordoned.size > 0 && !isDue(); ticks++) await tick(world);
    uncordon(world);
  },
  /** A new machine takes its place in `HOSTS`. The claims that were local to the old one stay bound. */
  deleteMachine(world, choice) {
    if (!resourceOf(world).record.uuid) return;
    const pinned = [...world.api.claims.values()].filter(({ host }) => HOSTS.includes(host));
    const host = choice.pick(pinned)?.host ?? choice.pick(HOSTS);
    inject(world, `the Kubernetes node ${host} is deleted`);
    for (const claim of pinned.filter((each) => each.host === host)) {
      world.blame.lostVolumes.add(world.volumes.get(claim.uid)?.id);
      world.volumes.delete(claim.uid);
      put(world, 'claims', claim.node, { host: `old-${host}` });
    }
    for (const pod of podsOn(world, host)) {
      if (pod.revision.volume === 'emptyDir') loseVolume(world, pod.name);
      endPod(world, pod);
    }
    world.deadHosts.delete(host);
    uncordon(world, [host]);
  },
};
