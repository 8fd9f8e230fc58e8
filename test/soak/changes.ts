/** What users ask for. Each resolves to a function that waits for its end, and checks what it has done. */
import { expect } from 'chai';
import { API_VERSION } from '../../shared/names.ts';
import { askSnapshot } from '../harness/backups.ts';
import { isReady } from '../harness/cluster-waits.ts';
import { kubectl } from '../harness/kubernetes.ts';
import { requestOperation } from '../harness/operations.ts';
import { eventually } from '../harness/wait.ts';
import { POOL, type Run, say } from './run.ts';

export const END_SECONDS = 600;

type Change = (run: Run, name: string) => Promise<(wasInterrupted: boolean) => Promise<unknown>>;

const ready = ({ cluster }: Run) => cluster.ready({ patient: true, seconds: END_SECONDS });

/** A check on nodes that may still be returning. */
const comesTrue = (what: string, check: () => Promise<unknown>) =>
  eventually(what, async () => (await check(), true), { seconds: 120 });

const operation =
  (specOf: (run: Run) => object): Change =>
  async (run, name) => {
    const { reaches } = await requestOperation(run.cluster, name, specOf(run));
    return () => reaches('Complete', undefined, END_SECONDS);
  };

const anyNode = ({ cluster, random }: Run) => `${cluster.name}-${POOL}-${random.below(3)}`;

export const changes: Record<string, Change> = {
  async 'cluster setting'(run) {
    const { cluster, random } = run;
    const value = String(10_000 + random.below(10_000));
    await cluster.patch({ clusterSettings: { 'search.max_buckets': value } });
    return async () => {
      await ready(run);
      await comesTrue('the setting', async () => {
        const { persistent } = await cluster.call('GET', '/_cluster/settings?flat_settings');
        expect(persistent['search.max_buckets']).to.equal(value);
      });
    };
  },

  async 'node setting'(run, name) {
    const { cluster } = run;
    await cluster.patch({ general: { additionalConfig: { 'node.attr.round': name } } });
    return async () => {
      await ready(run);
      await comesTrue('the attribute on every node', async () => {
        const { nodes } = await cluster.call('GET', '/_nodes?filter_path=nodes.*.attributes');
        const values = Object.values<{ attributes }>(nodes).map(({ attributes }) => attributes.round);
        expect(values).to.eql((await cluster.pods()).map(() => name));
      });
    };
  },

  async scaling(run) {
    const { cluster } = run;
    const replicas = (await cluster.resource()).spec.nodePools[0].replicas === 3 ? 4 : 3;
    await cluster.resize(POOL, replicas);
    return async () => {
      await ready(run);
      await comesTrue('the members', async () => expect(await cluster.members()).to.have.length(replicas));
    };
  },

  async role({ cluster }, name) {
    const spec = { opensearchCluster: { name: cluster.name }, clusterPermissions: ['cluster_monitor'] };
    await cluster.apply({ apiVersion: API_VERSION, kind: 'OpensearchRole', metadata: { name }, spec });
    return async () => {
      const isSynced = async () => isReady(await cluster.get('opensearchroles', name));
      await eventually(`role ${name} to be ready`, isSynced, { seconds: END_SECONDS });
      await comesTrue('the role', () => cluster.call('GET', `/_plugins/_security/api/roles/${name}`));
    };
  },

  restart: operation((run) => ({ type: 'Restart', node: anyNode(run) })),
  replacement: operation((run) => ({ type: 'Replace', node: anyNode(run) })),
  'certificate rotation': operation(() => ({ type: 'RotateCertificates' })),

  async snapshot(run, name) {
    const { cluster, witness } = run;
    const ids = witness.ids();
    await askSnapshot(cluster, name, { indices: [witness.index] });
    const ended = async () => {
      const { status } = await cluster.get('opensearchsnapshots', name);
      return status?.completionTime && status;
    };
    return async (wasInterrupted) => {
      const { phase, snapshot, message } = await eventually(`snapshot ${name} to end`, ended, { seconds: END_SECONDS });
      if (phase === 'Complete') run.backup = { snapshot, ids };
      else if (wasInterrupted) say(`The snapshot has failed: ${message}`);
      else throw new Error(`Snapshot ${name} has failed by itself: ${message}`);
    };
  },

  async drain({ cluster, random, spared }) {
    const machine = random.pick(['node-1', 'node-2', 'node-3'].filter((one) => one !== spared));
    const args = ['drain', machine, '--ignore-daemonsets', '--delete-emptydir-data', `--timeout=${END_SECONDS}s`];
    // kubectl gives up when the API server is away, and a person would run it again.
    const draining = eventually(
      `the drain of ${machine}`,
      () => kubectl(args, { timeoutMs: (END_SECONDS + 10) * 1000 }),
      { seconds: END_SECONDS, everyMs: 3000 },
    );
    draining.catch(() => {});
    return async () => {
      await draining;
      expect((await cluster.pods()).map(({ spec }) => spec.nodeName)).not.to.include(machine);
      await kubectl(['uncordon', machine]);
    };
  },
};
