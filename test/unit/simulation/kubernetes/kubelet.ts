import { waiting } from '../../../../shared/reason.ts';
import { stopProcess } from '../opensearch/coordination.ts';
import { blankVolume, type Volume } from '../opensearch/state.ts';
import { CLUSTER, rank } from '../spec.ts';
import { acts, note, type Objects, type World } from '../world.ts';
import { put, remove, volumeOf } from './store.ts';
import { destroyVolume } from './workloads.ts';

type Pod = Objects['pods'];

export const HOSTS = ['a1', 'b1', 'a2', 'b2'];
export const zoneOf = (host: string) => host[0];

/** How long a dead Kubernetes node's pods still look well. */
export const NODE_GRACE_MS = 40_000;

function complain(world: World, pod: Pod, reason: string) {
  if (pod.problem?.reason !== reason)
    put(world, 'pods', pod.name, { problem: waiting(reason, `${pod.name}: ${reason}`) });
}

export const hostsFor = ({ deadHosts, cordoned }: World, zone?: string) =>
  HOSTS.filter((host) => !deadHosts.has(host) && !cordoned.has(host) && (zone ?? zoneOf(host)) === zoneOf(host));

function schedule(world: World, pod: Pod) {
  const { name, revision } = pod;
  const claim = revision.volume === 'claim' ? world.api.claims.get(name) : undefined;
  if (revision.volume === 'claim' && (!claim || claim.deleting)) return;
  const neverBinds = claim?.storageClass === 'missing' || claim?.storageClass === 'full';
  if (neverBinds && !claim.problem) {
    put(world, 'claims', name, { problem: waiting('ProvisioningFailed', `${name}: no volume`) });
  }
  const hosts = hostsFor(world, claim?.zone).filter((host) => (claim?.host ?? host) === host);
  const unfit = revision.defect === 'resources' || neverBinds || claim?.phase === 'Lost';
  if (unfit || hosts.length === 0) return complain(world, pod, 'Unschedulable');

  const host = world.random.pick(hosts);
  const zone = zoneOf(host);
  const local = claim?.storageClass === 'local';
  if (claim?.phase === 'Pending')
    put(world, 'claims', name, { phase: 'Bound', capacity: claim.bytes, zone, local, host: local ? host : undefined });
  const { uid } = claim ?? pod;
  if (!world.volumes.has(uid)) world.volumes.set(uid, blankVolume(`${name}#${uid}`));
  put(world, 'pods', name, { scheduled: true, host, zone, problem: undefined });
}

function refusalOf({ now }: World, { revision }: Pod, volume: Volume | undefined) {
  if (!volume) return 'VolumeLost';
  if (rank(volume.version) > rank(revision.version)) return 'VolumeHasNewerVersion';
  // The start script marks the volume before OpenSearch reads its settings.
  if (volume.version !== revision.version) Object.assign(volume, { version: revision.version, openedAt: now });
  if (revision.defect === 'config') return 'UnknownSetting';
  const leftovers = volume.shards.size > 0 || (volume.metadata && !revision.manager);
  return !revision.data && leftovers ? 'RoleLost' : undefined;
}

function startContainer(world: World, pod: Pod) {
  const { name, uid, revision } = pod;
  if (revision.defect === 'image') return complain(world, pod, 'ImagePullBackOff');
  const volume = volumeOf(world, name);
  const refusal = refusalOf(world, pod, volume);
  if (refusal && pod.problem?.reason === refusal) return;
  note(world, refusal ? `${name} crashes: ${refusal}` : `${name} starts`);
  const newerVersion = refusal === 'VolumeHasNewerVersion' ? volume.version : undefined;
  const problem = refusal && waiting(refusal, `${name}: ${refusal}`);
  const state = { running: !refusal, crashLooping: !!refusal, startedAt: world.now, newerVersion, problem };
  const lacksRole = refusal === 'RoleLost';
  put(world, 'pods', name, { ...state, lacksRole, ...(pod.ready && { ready: false, since: world.now }) });
  if (refusal) return void world.reached.add(`a node refused to start: ${refusal}`);
  const initialManagers = world.api.bootstrap.get(CLUSTER)?.managers ?? [];
  world.processes.set(name, { name, podUid: uid, revision, volume, initialManagers });
}

export function endPod(world: World, { name, uid }: Pod) {
  note(world, `the pod ${name} is gone`);
  stopProcess(world, name);
  remove(world, 'pods', name);
  destroyVolume(world, uid);
}

export function runKubelets(world: World) {
  for (const pod of world.api.pods.values()) {
    const deadSince = world.deadHosts.get(pod.host);
    if (deadSince !== undefined) {
      if (pod.ready && world.now - deadSince > NODE_GRACE_MS)
        put(world, 'pods', pod.name, { ready: false, since: world.now });
      continue;
    }
    const running = world.processes.has(pod.name);
    if ((running && pod.ready && !pod.deleting) || !acts(world)) continue;
    if (pod.deleting) endPod(world, pod);
    else if (!pod.scheduled) schedule(world, pod);
    else if (!running) startContainer(world, pod);
    else put(world, 'pods', pod.name, { ready: true, everReady: true, since: world.now });
  }
}
