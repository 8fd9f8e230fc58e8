/** Old clusters on an API server that has Kubernetes' controllers but no nodes. The test plays kubelet and worker. */
import { expect } from 'chai';
import { isEqual, omit, pick, xorWith } from 'es-toolkit';
import { clusters } from '../../../shared/api/cluster/resource.ts';
import * as kinds from '../../../shared/kubernetes/kinds.ts';
import { labels } from '../../../shared/names.ts';
import * as chart from '../../harness/old-clusters/of-chart.ts';
import { applyOperatorCluster, theirKind } from '../../harness/old-clusters/of-operator.ts';
import { plugin } from '../../harness/plugin.ts';
import { eventually } from '../../harness/wait.ts';

const { budgets, claims, configMaps, jobs, pods, secrets, services, statefulSets } = kinds;
const THEIRS = ['OpenSearchCluster', 'OpensearchRole', 'OpensearchUser', 'OpensearchUserRoleBinding'].map((kind) =>
  theirKind(kind),
);

let count = 0;

async function givenNamespace({ server, kubernetes }, name: string) {
  const namespace = `adopt-${count++}`;
  await kubernetes.create(kinds.defineKind('v1', 'Namespace', 'namespaces'), { metadata: { name: namespace } });
  await eventually('a ServiceAccount', () => kubernetes.get(kinds.serviceAccounts, { name: 'default', namespace }), {
    everyMs: 50,
  });
  const volume = {
    accessModes: ['ReadWriteOnce'],
    capacity: { storage: '1Gi' },
    nfs: { server: 'nfs.example', path: '/' },
  };
  for (const place of [0, 1])
    await kubernetes.create(kinds.persistentVolumes, { metadata: { name: `${namespace}-${place}` }, spec: volume });
  const ref = { name, namespace };
  const list = (kind) => kubernetes.list(kind, namespace);
  const nodePods = async () => (await list(pods)).filter(({ metadata }) => !metadata.labels[labels.operation]);
  const setStatus = (pod, status) => kubernetes.replaceStatus(pods, { ...pod, status });

  /** Without `ready`, the pods stay as Kubernetes has made them. */
  const settle = (nodes: number, ready = true) =>
    eventually(
      'the old pods',
      async () => {
        const all = await nodePods();
        const sets = await list(statefulSets);
        if (
          all.length < nodes ||
          sets.some(({ metadata, status }) => status.observedGeneration !== metadata.generation)
        )
          return false;
        if ((await list(claims)).some(({ status }) => status.phase !== 'Bound')) return false;
        for (const pod of ready ? all : [])
          await setStatus(pod, { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] });
        return true;
      },
      { everyMs: 100 },
    );

  /** All that an undo must put back. A StatefulSet and a budget are made again, and so get a new UID. */
  async function contents() {
    const all = await Promise.all(
      [statefulSets, budgets, services, secrets, claims, pods, ...THEIRS].map(async (kind) =>
        (await list(kind))
          .filter(({ metadata }) => !metadata.labels?.[labels.operation])
          .map(({ metadata, spec, data, status }) => ({
            ...pick(metadata, ['name', 'labels', 'annotations']),
            uid: kind === statefulSets || kind === budgets ? undefined : metadata.uid,
            owners: metadata.ownerReferences?.map((owner) =>
              owner.kind === 'StatefulSet' ? omit(owner, ['uid']) : owner,
            ),
            spec,
            data,
            status: THEIRS.includes(kind) ? status : undefined,
          })),
      ),
    );
    return all.flat();
  }

  /** Ends the Job that checks the cluster. */
  async function answer(result: object = { outcome: 'succeeded', output: {} }) {
    const pod = await eventually(
      'the adopt Job',
      async () =>
        (await list(pods)).find(
          ({ metadata, status }) => metadata.labels[labels.operation] === 'adopt' && status.phase === 'Pending',
        ),
      { everyMs: 100 },
    );
    const job = await kubernetes.get(jobs, { name: pod.metadata.ownerReferences[0].name, namespace });
    await kubernetes.patch(configMaps, job.metadata, { data: { result: JSON.stringify(result) } });
    const containerStatuses = [
      { name: pod.spec.containers[0].name, state: { terminated: { exitCode: 0 } }, ready: false, restartCount: 0 },
    ];
    await eventually('its pod to end', async () =>
      setStatus(await kubernetes.get(pods, pod.metadata), { phase: 'Succeeded', containerStatuses }),
    );
  }

  const flags = [`--kubeconfig=${server.kubeconfig}`, `--namespace=${namespace}`];
  const status = async () => (await kubernetes.get(clusters, ref))?.status ?? {};
  return {
    ...ref,
    ref,
    flags,
    list,
    settle,
    contents,
    /** Waits for Kubernetes' controllers to do their part, and then shows any difference. */
    async returnsTo(before: object[]) {
      await eventually('', async () => isEqual(await contents(), before), { seconds: 45, everyMs: 50 }).catch(() => {});
      const differences = xorWith(await contents(), before, isEqual);
      expect(differences.length, JSON.stringify(differences)).to.equal(0);
    },
    answer,
    status,
    kubectl: (args: string[], options?) => server.kubectl(['-n', namespace, ...args], options),
    adopt: (...args: string[]) => plugin(['adopt', name, ...flags, ...args]),
    reaches: (stage: string) =>
      eventually(`the stage ${stage}`, async () => (await status()).adoption === stage, { everyMs: 100 }),
    reports: (pattern: RegExp) =>
      eventually(
        `${pattern}`,
        async () => (await status()).conditions.some(({ reason, message }) => pattern.test(`${reason}: ${message}`)),
        { everyMs: 100 },
      ),
  };
}

export async function givenOperatorCluster(api, { ready = true, ...options } = {}) {
  const old = await givenNamespace(api, 'logs');
  await applyOperatorCluster(old.kubectl, old.namespace, { replicas: 1, ...options });
  await old.settle(1, ready);
  return old;
}

/** `secured` gives each group the certificates of `chartSecurity`. */
export async function givenReleases(api, groups: chart.Group[], { secured = false } = {}) {
  const old = await givenNamespace(api, 'shop');
  const { secrets: items = [], ca: _ca, ...security } = secured ? await chart.chartSecurity(old.namespace) : { ca: '' };
  if (items.length > 0) await old.kubectl(['create', '-f', '-'], { input: { apiVersion: 'v1', kind: 'List', items } });
  for (const group of groups)
    await chart.installRelease(
      old.flags,
      group.group ?? 'master',
      chart.groupObjects({ replicas: 1, ...security, ...group }),
    );
  await old.settle(groups.length);
  return old;
}
