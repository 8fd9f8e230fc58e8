/** Plays the StatefulSet and Job controllers, the kubelets and the workers, for clusters of one pool. */
import { randomBytes, randomUUID } from 'node:crypto';
import { mapValues, memoize, range } from 'es-toolkit';
import { claims, configMaps, jobs, pods, secrets, statefulSets } from '../../../shared/kubernetes/kinds.ts';
import { labels, objectsSecretName } from '../../../shared/names.ts';

const CONDITIONS = ['PodReadyToStartContainers', 'Initialized', 'Ready', 'ContainersReady', 'PodScheduled'];
const WELL = { health: 'green', settled: true, versions: ['2.19.1'], redIndices: [], fullDisks: [] };

const now = () => new Date().toISOString();
const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => [{ apiVersion, kind, name, uid, controller: true }];
const clusterOf = ({ metadata }) => `${metadata.namespace}/${metadata.labels[labels.cluster]}`;

/** As long as a kubelet's, since its size is what the controller has to bear. */
const containerStatus = ({ name, image, resources, volumeMounts }, ended: boolean) => ({
  ...{ name, image, resources, ready: !ended, started: !ended, restartCount: 0, lastState: {} },
  imageID: `${image}@sha256:${randomBytes(32).toString('hex')}`,
  containerID: `containerd://${randomBytes(32).toString('hex')}`,
  volumeMounts: volumeMounts?.map(({ name, mountPath }) => ({ name, mountPath })),
  state: ended
    ? { terminated: { exitCode: 0, reason: 'Completed', startedAt: now(), finishedAt: now() } }
    : { running: { startedAt: now() } },
});

export function actorsOn(kubernetes) {
  const membershipOf = memoize((_cluster: string) => Promise.withResolvers<{ uuid; members }>());

  async function runPod(owner, name: string, { metadata, spec }, { ended = false } = {}) {
    const { namespace } = owner.metadata;
    const pod = await kubernetes.create(pods, {
      metadata: { ...metadata, name, namespace, ownerReferences: ownedBy(owner) },
      spec: { ...spec, nodeName: JSON.stringify(spec.affinity ?? {}).includes('node-1') ? 'node-2' : 'node-1' },
    });
    const status = {
      ...{ phase: ended ? 'Succeeded' : 'Running', startTime: now(), hostIP: '10.0.0.1', podIP: '10.1.0.1' },
      conditions: CONDITIONS.map((type) => ({ type, status: 'True', lastTransitionTime: now() })),
      initContainerStatuses: spec.initContainers?.map((container) => containerStatus(container, true)),
      containerStatuses: spec.containers.map((container) => containerStatus(container, ended)),
    };
    await kubernetes.replaceStatus(pods, { ...pod, status: { ...pod.status, ...status } });
    return { name, podUid: pod.metadata.uid };
  }

  async function runNode(set, ordinal: number) {
    const { metadata, spec } = set;
    const name = `${metadata.name}-${ordinal}`;
    const [claim] = spec.volumeClaimTemplates;
    await kubernetes.create(claims, {
      metadata: { name: `data-${name}`, namespace: metadata.namespace, labels: claim.metadata.labels },
      spec: { ...claim.spec, volumeName: `pvc-${randomUUID()}` },
    });
    const volumes = [
      ...spec.template.spec.volumes,
      { name: 'data', persistentVolumeClaim: { claimName: `data-${name}` } },
    ];
    return runPod(set, name, { ...spec.template, spec: { ...spec.template.spec, volumes } });
  }

  async function runSet(set) {
    const { replicas } = set.spec;
    const members = await Promise.all(range(replicas).map((ordinal) => runNode(set, ordinal)));
    const status = { observedGeneration: set.metadata.generation, replicas, readyReplicas: replicas };
    await kubernetes.replaceStatus(statefulSets, { ...set, status });
    membershipOf(clusterOf(set)).resolve({ uuid: randomUUID(), members });
  }

  async function syncedBy({ metadata }) {
    const name = objectsSecretName(metadata.labels[labels.cluster]);
    const { data } = await kubernetes.get(secrets, { namespace: metadata.namespace, name });
    const { items } = JSON.parse(Buffer.from(data['objects.json'], 'base64').toString());
    const outcomeOf = ({ ticket, revision }) => ({
      ticket,
      revision,
      owned: true,
      mark: randomBytes(5).toString('hex'),
    });
    return { at: now(), outcomes: items.map(outcomeOf) };
  }

  /** A Job that awaits a node which nobody plays, or that would disrupt one, runs for ever. */
  async function reportOf(job) {
    const membership = await membershipOf(clusterOf(job)).promise;
    const { operation, input } = JSON.parse((await kubernetes.get(configMaps, job.metadata)).data.request);
    if (operation === 'observe')
      return { observation: { state: 'formed', ...membership, ...WELL, manager: membership.members[0].name } };
    if (operation === 'objects') return { result: { outcome: 'succeeded', output: await syncedBy(job) } };
    const succeeds =
      operation === 'settings' || (operation === 'join' && input.expected.length === membership.members.length);
    return succeeds ? { result: { outcome: 'succeeded', output: membership } } : {};
  }

  async function runJob(job) {
    const written = { started: now(), ...(await reportOf(job)) };
    await kubernetes.patch(configMaps, job.metadata, { data: mapValues(written, (value) => JSON.stringify(value)) });
    const ended = 'result' in written;
    await runPod(job, `${job.metadata.name}-x`, job.spec.template, { ended });
    const conditions = ['SuccessCriteriaMet', 'Complete'].map((type) => ({
      type,
      status: 'True',
      lastTransitionTime: now(),
    }));
    const status = ended ? { succeeded: 1, completionTime: now(), conditions } : { active: 1, ready: 1 };
    await kubernetes.replaceStatus(jobs, { ...job, status: { startTime: written.started, ...status } });
  }

  return { runSet, runJob };
}
