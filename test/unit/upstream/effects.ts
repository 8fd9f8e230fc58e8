/** All that the operator makes of a spec, from its real code over objects in memory. */
import { once } from 'es-toolkit';
import { buildDesired } from '../../../controller/cluster/desired.ts';
import { renderJob } from '../../../controller/jobs/template.ts';
import { applyAddons } from '../../../controller/reconcile/addons.ts';
import { loadConfig } from '../../../controller/runtime/config.ts';
import { claimTemplate } from '../../../controller/workloads/render/stateful-set.ts';
import { keepBudgets } from '../../../controller/workloads/write/budgets.ts';
import { keepServices } from '../../../controller/workloads/write/services.ts';
import { ignoredFields } from '../../../shared/api/cluster/ignored.ts';
import { EMPTY_RECORD } from '../../../shared/api/cluster/record.ts';
import { clusterSpec } from '../../../shared/api/cluster/spec.ts';
import { isCluster, kindOf } from './fields.ts';
import { specWith, valuesOf } from './samples.ts';

const config = loadConfig({ workerImage: 'worker' });
const usersOwn = (name) => ['one', 'two'].includes(name);

function contextOver(objects: Map<string, object>) {
  const get = ({ kind }, { name }) => objects.get(`${kind}/${name}`);
  const put = async ({ kind }, object) => objects.set(`${kind}/${object.metadata.name}`, object) && object;
  return {
    config,
    ensure: put,
    cache: { get, has: () => true, ofCluster: () => [] },
    follow: async (kind, ref) =>
      usersOwn(ref.name)
        ? { metadata: ref, data: { key: btoa(ref.name), 'roles.yml': btoa(`${ref.name}: {}`) } }
        : get(kind, ref),
    kubernetes: { get: async (kind, ref) => get(kind, ref), list: async () => [], create: put, replace: put },
  };
}

async function clusterEffect(spec, objects: Map<string, object>, { withIds = false } = {}) {
  const cluster = { name: 'logs', namespace: 'search', uid: 'uid', generation: 1, spec: clusterSpec.parse(spec) };
  const context = contextOver(objects);
  const built = await buildDesired(context, cluster, EMPTY_RECORD).catch((error) => {
    if (!error.problem) throw error;
    return { problem: error.problem };
  });
  if ('problem' in built) return JSON.stringify(built);
  await keepServices(context, cluster);
  await keepBudgets(context, cluster, { open: true, disrupting: false });
  const addons = await applyAddons(context, cluster, built, {}, {});
  const refusal = addons.find(({ reason }) => ['KubernetesRefused', 'ControllerFailing'].includes(reason));
  if (refusal) throw new Error(refusal.message);
  const { desired, revisions, problems, worker } = built;
  const job = renderJob(cluster, { name: 'job', operation: 'security', lane: 'security' }, worker);
  const claims = cluster.spec.nodePools.map(claimTemplate);
  const made = [
    { ...desired, worker: worker.connection },
    revisions,
    problems,
    job,
    claims,
    addons,
    [...objects].sort(([a], [b]) => a.localeCompare(b)),
  ];
  if (withIds) return JSON.stringify(made);
  // An id is a digest of the spec, so it changes even for a field that nothing reads.
  return revisions.reduce((text, { id }) => text.replaceAll(id, 'id'), JSON.stringify(made));
}

/** Hashing passwords is slow, so all cases begin from the Secrets of one cluster. */
const firstObjects = once(async () => {
  const objects = new Map();
  const general = { version: '3.5.0', serviceName: 'one', monitoring: { enable: true } };
  const nodePools = [{ component: 'one', replicas: 2, roles: ['cluster_manager'] }];
  await clusterEffect({ general, nodePools, dashboards: { enable: true } }, objects);
  return objects;
});

/** The effects of a field's first value, of the same once more, and of its second value. Keys are made only once. */
export async function effectsOf(field) {
  const [first, second] = valuesOf(field).map((value) => specWith(field, value));
  const { definition } = kindOf(field);
  if (!isCluster(field)) {
    return [first, first, second].map((spec) => {
      const { ignored: _ignored, ...rendering } = definition.render(definition.spec.parse(spec) && spec).data;
      return JSON.stringify([
        rendering,
        spec.opensearchCluster,
        definition.nameOf({ metadata: { name: 'name' }, spec }),
      ]);
    });
  }
  const objects = structuredClone(await firstObjects());
  // A new id is what restarts the nodes.
  const withIds = field.path.endsWith('restartPods');
  await clusterEffect(first, objects);
  return Promise.all([first, first, second].map((spec) => clusterEffect(spec, structuredClone(objects), { withIds })));
}

/** Whether the operator warns of the field, or of one that holds it. */
export function isReported(field) {
  const spec = specWith(field, valuesOf(field)[0]);
  const reported = isCluster(field)
    ? ignoredFields(clusterSpec.parse(spec))
    : kindOf(field).definition.render(spec).data.ignored;
  return (reported ?? []).some((path) => `${field.path.replace('*', 'key')}.`.startsWith(`${path}.`));
}
