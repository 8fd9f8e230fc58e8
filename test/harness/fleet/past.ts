/** Gives clusters what a year of use leaves behind: a full history of Jobs, finished snapshots, and declared objects. */
import { randomBytes, randomUUID } from 'node:crypto';
import { range } from 'es-toolkit';
import { KEPT } from '../../../controller/jobs/history.ts';
import { snapshots } from '../../../shared/api/backup/snapshot.ts';
import { objectKinds } from '../../../shared/api/objects/kinds.ts';
import { configMaps, jobs, pods } from '../../../shared/kubernetes/kinds.ts';
import { labels } from '../../../shared/names.ts';

export const EACH = { jobs: KEPT.succeeded + KEPT.failed, snapshots: 10, objects: 10 };

const DAY_MS = 86_400_000;
const hex = (bytes: number) => randomBytes(bytes).toString('hex');
const daysAgo = (days: number) => new Date(Date.now() - days * DAY_MS * (1 + Math.random() / 9)).toISOString();
const toSeconds = (time: string) => time.replace(/\.\d+/, '');

const kindNamed = (name: string) => objectKinds.find(({ kind }) => kind.kind === name).kind;
export const [roles, templates] = ['OpensearchRole', 'OpensearchIndexTemplate'].map(kindNamed);

export function declareObjects(kubernetes, { namespace, name }) {
  const create = (kind, number: number, spec: object) =>
    kubernetes.create(kind, {
      metadata: { namespace, name: `${name}-app-${number}` },
      spec: { opensearchCluster: { name }, ...spec },
    });
  return range(EACH.objects).map((number) => {
    const indexPatterns = [`app-${number}-*`];
    const mappings = { properties: Object.fromEntries(range(10).map(() => [`field_${hex(3)}`, { type: 'keyword' }])) };
    return number % 2
      ? create(roles, number, { indexPermissions: [{ indexPatterns, allowedActions: ['read', 'write'] }] })
      : create(templates, number, { indexPatterns, template: { mappings } });
  });
}

async function addSnapshot(kubernetes, { namespace, name }, number: number) {
  const metadata = { namespace, name: `${name}-daily-${number}` };
  const spec = { opensearchCluster: { name }, repository: 'backups' };
  const created = await kubernetes.create(snapshots, { metadata, spec });
  const [at, snapshot] = [toSeconds(daysAgo(number + 1)), `${metadata.name}-${hex(4)}`];
  const message = `Snapshot ${snapshot} holds 40 indices.`;
  const conditions = Object.entries({ Ready: 'True', Reconciling: 'False', Stalled: 'False', Complete: 'True' }).map(
    ([type, status]) => ({ type, status, reason: 'Succeeded', message, lastTransitionTime: at, observedGeneration: 1 }),
  );
  const times = { startTime: at, takenAt: at, completionTime: at };
  const status = { phase: 'Complete', observedGeneration: 1, message, snapshot, indices: 40, conditions, ...times };
  await kubernetes.replaceStatus(snapshots, {
    ...created,
    status: { ...status, jobs: [`${name}-snapshot-${hex(3)}`] },
  });
}

/** Another Job with its pod and ConfigMap, in which every name, id and time differs from the original's. */
function copyOf(originals: object[], name: string, number: number) {
  const [job] = originals as { metadata: { name: string; uid: string; ownerReferences: { uid: string }[] } }[];
  const uids = new Map([[job.metadata.ownerReferences[0].uid, job.metadata.ownerReferences[0].uid]]);
  const began = Date.parse(daysAgo(number + 1));
  const copies = JSON.parse(
    JSON.stringify(originals)
      .replaceAll(job.metadata.name, `${name}-join-${hex(2)}${number.toString(16).padStart(2, '0')}`)
      .replace(/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g, (uid) =>
        (uids.has(uid) ? uids : uids.set(uid, randomUUID())).get(uid),
      )
      .replace(/[\da-f]{64}/g, () => hex(32))
      .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, () => toSeconds(new Date(began + Math.random() * 9000).toISOString())),
  );
  const message = `Node ${name}-nodes-${number % 3} did not answer request ${hex(8)}: the connection was reset.`;
  if (number < KEPT.failed) copies[2].data.result = JSON.stringify({ outcome: 'failed', retryable: true, message });
  for (const { metadata } of copies) delete metadata.resourceVersion;
  return copies;
}

/** The Jobs go straight into etcd, because 250,000 writes through the API server would take a quarter of an hour. */
async function storeInEtcd(etcdUrl: string, objects) {
  const base64 = (text: string) => Buffer.from(text).toString('base64');
  for (const object of objects) {
    const key = `/registry/${object.kind.toLowerCase()}s/${object.metadata.namespace}/${object.metadata.name}`;
    const body = JSON.stringify({ key: base64(key), value: base64(JSON.stringify(object)) });
    const reply = await fetch(`${etcdUrl}/v3/kv/put`, { method: 'POST', body, signal: AbortSignal.timeout(60_000) });
    const text = await reply.text();
    if (!reply.ok) throw new Error(`etcd refused a write: ${text}`);
  }
}

/** No controller may run, because it would take the snapshots. */
export async function addPast(kubernetes, etcdUrl: string, cluster) {
  const { namespace, name } = cluster;
  const labelSelector = `${labels.cluster}=${name}`;
  const all = await kubernetes.list(jobs, namespace, { labelSelector });
  const job = all.find(({ metadata }) => metadata.labels[labels.operation] === 'join');
  const pod = await kubernetes.get(pods, { namespace, name: `${job.metadata.name}-x` });
  const originals = [job, pod, await kubernetes.get(configMaps, job.metadata)];
  const missing = EACH.jobs - all.filter(({ status }) => status.succeeded).length;
  await storeInEtcd(
    etcdUrl,
    range(missing).flatMap((number) => copyOf(originals, name, number)),
  );
  for (const number of range(EACH.snapshots)) await addSnapshot(kubernetes, cluster, number);
}
