/** Many secured clusters of three nodes on a real API server, under the operator's own RBAC. No container runs. */
import { EventEmitter, once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { forEachAsync, range } from 'es-toolkit';
import { keepWatching } from '../../../controller/runtime/watcher.ts';
import { clusters } from '../../../shared/api/cluster/resource.ts';
import { connect } from '../../../shared/kubernetes/client.ts';
import { defineKind, jobs, statefulSets } from '../../../shared/kubernetes/kinds.ts';
import { createLog } from '../../../shared/logging.ts';
import { labels } from '../../../shared/names.ts';
import { startApiServer } from '../api-server.ts';
import { isReady } from '../cluster-waits.ts';
import { pool } from '../given.ts';
import { OPERATOR_NAMESPACE } from '../operator.ts';
import { PROJECT } from '../process.ts';
import { startReplica } from '../replica.ts';
import { eventually } from '../wait.ts';
import { actorsOn } from './actors.ts';
import { addPast, declareObjects, EACH, roles, templates } from './past.ts';

const ACCOUNT = 'opensearch-operator';
const IN_A_NAMESPACE = 10;

export const namespaces = defineKind('v1', 'Namespace', 'namespaces');

export const refOf = (number: number) => ({
  namespace: `team-${Math.floor(number / IN_A_NAMESPACE)}`,
  name: `search-${number}`,
});

/** `program` is the controller, as a file or as arguments for Node. */
export async function startFleet(program: string | string[], etcd = {}) {
  const server = await startApiServer({ audited: `system:serviceaccount:${OPERATOR_NAMESPACE}:${ACCOUNT}`, etcd });
  await server.kubectl(['apply', '--server-side', '-k', join(PROJECT, 'deploy')]);
  await server.kubectl(['wait', '--for=condition=Established', 'crds', '--all']);
  const kubernetes = connect({ kubeconfig: server.kubeconfig, timeoutMs: 60_000 });
  const { runSet, runJob } = actorsOn(kubernetes);
  const stopped = new AbortController();
  const news = new EventEmitter().setMaxListeners(0);
  const replicas = [];
  let size = 0;

  function watch(kind, handle: (type: string, object) => unknown) {
    const watching = {
      client: kubernetes,
      log: createLog(),
      signal: stopped.signal,
      namespaces: [],
      watchSeconds: 7200,
    };
    const event = ({ type, object }) => type !== 'BOOKMARK' && handle(type, object);
    keepWatching(watching, kind, {}, { list: () => kubernetes.currentVersion(kind, {}), event });
  }
  const acted = ({ metadata }) => news.emit(`acted ${metadata.labels[labels.cluster]}`);
  const play = (acting: Promise<void>) => acting.catch((error) => stopped.signal.aborted || console.error(error));
  watch(clusters, (_, cluster) => isReady(cluster) && news.emit(`ready ${cluster.metadata.name}`));
  watch(statefulSets, (type, set) =>
    type === 'ADDED' ? play(runSet(set)) : set.metadata.generation > 1 && acted(set),
  );
  watch(jobs, (type, job) => type === 'ADDED' && !job.status.startTime && (acted(job), play(runJob(job))));

  /** Does `work`, and waits until the cluster is ready, or until a Job is created for it or its StatefulSet changed. */
  async function until(what: 'ready' | 'acted', number: number, work: () => Promise<unknown>) {
    const heard = once(news, `${what} ${refOf(number).name}`, { signal: AbortSignal.timeout(300_000) });
    await Promise.all([heard, work()]);
  }

  return {
    kubernetes,
    kubectl: server.kubectl,
    watch,
    until,
    edit: (number: number, spec: object) => kubernetes.patch(clusters, refOf(number), { spec }),
    /** By the operator, since that time, but for its Lease. */
    writesSince: (time: number) => server.writes().filter(({ at, resource }) => at >= time && resource !== 'leases'),

    async growTo(wanted: number) {
      const numbers = range(size, (size = wanted));
      for (const number of numbers.filter((one) => one % IN_A_NAMESPACE === 0))
        await kubernetes.create(namespaces, { metadata: { name: refOf(number).namespace } });
      const spec = { general: { version: '2.19.1' }, nodePools: [pool('nodes', 3)] };
      await forEachAsync(
        numbers,
        (number) => until('ready', number, () => kubernetes.create(clusters, { metadata: refOf(number), spec })),
        { concurrency: 12 },
      );
    },

    /** Resolves when each of these clusters has its declared objects, and they are ready. */
    async declareObjects(numbers: number[]) {
      const ready = new Set();
      for (const kind of [roles, templates]) watch(kind, (_, one) => isReady(one) && ready.add(one.metadata.uid));
      await forEachAsync(numbers, (number) => Promise.all(declareObjects(kubernetes, refOf(number))), {
        concurrency: 2,
      });
      const allReady = () => ready.size >= numbers.length * EACH.objects;
      await eventually('every declared object to be ready', allReady, { seconds: 120 + numbers.length, everyMs: 500 });
    },

    addPast: (numbers: number[]) =>
      forEachAsync(numbers, (number) => addPast(kubernetes, server.etcdUrl, refOf(number)), { concurrency: 8 }),

    async startController(config = {}) {
      const configFile = join(dirname(server.kubeconfig), `config-${replicas.length}.json`);
      writeFileSync(configFile, JSON.stringify(config));
      const kubeconfig = await server.kubeconfigFor(OPERATOR_NAMESPACE, ACCOUNT);
      const flags = [`--kubeconfig=${kubeconfig}`, `--own-namespace=${OPERATOR_NAMESPACE}`, `--config=${configFile}`];
      const replica = await startReplica(program, flags);
      replicas.push(replica);
      await eventually('a ready controller', async () => (await replica.status('/readyz')) === 200, { everyMs: 200 });
      return {
        pid: replica.pid,
        metrics: replica.metrics,
        log: () => replica.log,
        /** Resolves once a standby has filled its caches. */
        warm: () => eventually('full caches', () => replica.log.includes('Filled the caches'), { seconds: 300 }),
        /** Resolves once it leads, has reconciled every cluster, and has none waiting. */
        caughtUp: () =>
          eventually(
            'a reconcile for every cluster',
            async () => {
              const samples = await replica.metrics();
              const reconciles =
                samples['reconcile_duration_seconds_count{controller="clusters",outcome="succeeded"}'] ?? 0;
              return reconciles >= size && samples['queue_depth{controller="clusters"}'] === 0;
            },
            { seconds: 300, everyMs: 1000 },
          ),
        stop: (signal = 'SIGTERM') => (replica.signal(signal), replica.exited),
      };
    },

    async stop() {
      stopped.abort();
      for (const replica of replicas) replica.signal('SIGKILL');
      await server.stop();
    },
  };
}
