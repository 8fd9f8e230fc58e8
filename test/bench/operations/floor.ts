/** The same work with no operator: its pod template and certificates, and a script that waits only in long polls. */
import { omit, pick, sortBy } from 'es-toolkit';
import { clusters } from '../../../shared/api/cluster/resource.ts';
import * as kinds from '../../../shared/kubernetes/kinds.ts';
import { labels, OPERATOR } from '../../../shared/names.ts';
import { ALLOCATION, EXCLUDED_NAMES } from '../../../shared/safety/converge.ts';
import { isPodReady } from '../../harness/kubernetes.ts';
import { eventually } from '../../harness/wait.ts';
import { operatorAt } from './operator.ts';
import { kubernetes, LAST, NAME, NODES, SET, when, type Site } from './site.ts';

const quotas = kinds.defineKind('v1', 'ResourceQuota', 'resourcequotas');
const COPIED = [kinds.secrets, kinds.configMaps, kinds.services, kinds.statefulSets];

function disowned({ metadata, spec, ...rest }) {
  const address = spec?.clusterIP === 'None' ? [] : ['clusterIP', 'clusterIPs'];
  const copy = {
    ...omit(rest, ['status']),
    metadata: pick(metadata, ['name', 'namespace', 'labels']),
    spec: spec && omit(spec, address),
  };
  return JSON.parse(
    JSON.stringify(copy).replaceAll(`"${labels.managedBy}":"${OPERATOR}"`, `"${labels.managedBy}":"script"`),
  );
}

/** Lets the operator write a cluster's objects where no pod can start, takes copies, and removes the originals. */
export async function copyObjects(namespace: string) {
  const ours = { namespace, labelSelector: labels.cluster };
  await kubernetes.create(quotas, { metadata: { namespace, name: 'none' }, spec: { hard: { pods: '0' } } });
  await when(quotas, { namespace }, ([quota]) => quota.status?.hard);
  await operatorAt({ namespace }).form();
  await when(kinds.statefulSets, ours, ([set]) => set);
  const copies = await Promise.all(
    COPIED.map(async (kind) => ({ kind, objects: (await kubernetes.listWithVersion(kind, ours)).items })),
  );
  await kubernetes.delete(clusters, { namespace, name: NAME });
  for (const kind of [kinds.jobs, kinds.statefulSets]) await when(kind, ours, ({ length }) => length === 0);
  for (const kind of [...COPIED, kinds.claims]) {
    for (const { metadata } of (await kubernetes.listWithVersion(kind, ours)).items)
      await kubernetes.delete(kind, metadata);
    await when(kind, ours, ({ length }) => length === 0);
  }
  await kubernetes.delete(quotas, { namespace, name: 'none' });
  return copies.map(({ kind, objects }) => ({ kind, objects: objects.map(disowned) }));
}

export type Copies = Awaited<ReturnType<typeof copyObjects>>;

export function floorAt(site: Site, copies: Copies) {
  const { namespace } = site;
  const set = { namespace, name: SET };
  /** Repeated at once if the node that the Service chose is going, or the long poll ran out. */
  const call = (method: string, path: string, body?: object) =>
    eventually(`${method} ${path}`, async () => (await site.call(method, path, body)) || {}, {
      seconds: 300,
      everyMs: 0,
    });
  const health = (query: string) => call('GET', `/_cluster/health?timeout=20s&${query}`);
  const setting = (layer: string, key: string, value: string | null) =>
    call('PUT', '/_cluster/settings', { [layer]: { [key]: value } });

  /** What the safety rules are judged on. */
  async function survey() {
    await call('GET', '/_cluster/settings?flat_settings');
    await call('GET', '/_nodes?filter_path=nodes.*.version,nodes.*.roles');
    return call(
      'GET',
      '/_cluster/state?filter_path=cluster_manager_node,nodes,metadata.cluster_coordination,routing_nodes',
    );
  }

  async function restartOne({ metadata }) {
    await survey();
    await setting('transient', ALLOCATION, 'primaries');
    await call('POST', '/_flush');
    await site.whenPods((all) => all.every(isPodReady));
    await kubernetes.delete(kinds.pods, metadata, { uid: metadata.uid });
    await site.whenPods((all) => all.every((pod) => pod.metadata.uid !== metadata.uid));
    await health(`wait_for_nodes=${NODES}`);
    await setting('transient', ALLOCATION, null);
    await health('wait_for_status=green');
  }

  async function isEmpty(name: string) {
    await health('wait_for_events=languid&wait_for_no_relocating_shards&wait_for_status=green');
    const { nodes, routing_nodes } = await survey();
    return !routing_nodes?.nodes?.[Object.keys(nodes).find((id) => nodes[id].name === name)]?.length;
  }

  return {
    async form() {
      for (const { kind, objects } of copies)
        await Promise.all(objects.map((object) => kubernetes.create(kind, object)));
    },

    async restart(restarted: string) {
      await kubernetes.patch(kinds.statefulSets, set, {
        spec: { template: { metadata: { annotations: { restarted } } } },
      });
      const { nodes, cluster_manager_node } = await survey();
      const isElected = ({ metadata }) => Number(metadata.name === nodes[cluster_manager_node].name);
      for (const pod of sortBy((await site.whenPods(() => true)).toReversed(), [isElected])) await restartOne(pod);
    },

    async shrink() {
      await survey();
      await setting('persistent', EXCLUDED_NAMES, LAST);
      await eventually('an empty node', () => isEmpty(LAST), { seconds: 300, everyMs: 0 });
      await call('POST', `/_cluster/voting_config_exclusions?node_names=${LAST}`);
      await kubernetes.patch(kinds.statefulSets, set, { spec: { replicas: NODES - 1 } });
      await site.whenPods(({ length }) => length === NODES - 1);
      await kubernetes.delete(kinds.claims, { namespace, name: `data-${LAST}` });
      await site.whenClaims(NODES - 1);
      await setting('persistent', EXCLUDED_NAMES, null);
      await call('DELETE', '/_cluster/voting_config_exclusions?wait_for_removal=false');
    },
  };
}
