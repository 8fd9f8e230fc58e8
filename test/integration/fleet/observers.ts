import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { clusters } from '../../../shared/api/cluster/resource.ts';
import { budgets, jobs, leases, pods } from '../../../shared/kubernetes/kinds.ts';
import { budgetName } from '../../../shared/names.ts';
import { refOf } from '../../harness/fleet/fleet.ts';
import { eventually } from '../../harness/wait.ts';

/** The nodes renew their Leases twenty times as often as a kubelet does. */
const RENEW_MS = 500;

/** It uses cluster 4. Every pod is on node-1, unless it must avoid that. */
export function describeObservers(given) {
  describe("a cluster's observer", () => {
    const ref = refOf(4);
    const { namespace } = ref;
    let fleet;
    before(() => ({ fleet } = given()));

    const status = async () => (await fleet.kubernetes.get(clusters, ref)).status;
    const observerAfter = (earlier?: string) =>
      eventually(
        'an observer that reports',
        async () => {
          const { record, health } = await status();
          const name = record.jobs.findLast(({ lane }) => lane === 'observe')?.name;
          return (
            health === 'green' &&
            name !== earlier &&
            (await fleet.kubernetes.get(pods, { namespace, name: `${name}-x` }))?.status.podIP &&
            name
          );
        },
        { seconds: 30, everyMs: 50 },
      );

    it('is started again after each eviction, with no failure in the record or the metric', async () => {
      let job = await observerAfter();
      for (let left = 3; left > 0; left--) {
        const name = `${job}-x`;
        const input = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name } };
        await fleet.kubectl(['create', '--raw', `/api/v1/namespaces/${namespace}/pods/${name}/eviction`, '-f-'], {
          input,
        });
        const pod = await fleet.kubernetes.get(pods, { namespace, name });
        Object.assign(pod.status.containerStatuses[0], { ready: false, state: { terminated: { exitCode: 143 } } });
        await fleet.kubernetes.replaceStatus(pods, pod);
        job = await observerAfter(job);
        expect((await status()).record.retries).to.eql({});
      }
      expect(await given().controller.metrics()).to.include({
        'jobs_total{operation="observe",outcome="evicted"}': 3,
        'jobs_total{operation="observe",outcome="failed"}': 0,
      });
    });

    it('stays while no node renews its Lease, and is replaced on another node when only its own does not', async () => {
      const first = await observerAfter();
      const seen = { unknown: false, closed: false };
      fleet.watch(
        clusters,
        (_, { metadata, status }) => (seen.unknown ||= metadata.name === ref.name && status.health === 'unknown'),
      );
      fleet.watch(
        budgets,
        (_, { metadata, spec }) =>
          (seen.closed ||= metadata.name === budgetName(ref.name) && spec.maxUnavailable === 0),
      );
      async function renew(names: string[], times: number) {
        for (let left = times; left > 0; left--) {
          // The nodes' clocks are a day behind.
          const renewTime = new Date(Date.now() - 86_400_000).toISOString().replace('Z', '000Z');
          const spec = { leaseDurationSeconds: (RENEW_MS * 4) / 1000, renewTime };
          const renewals = names.map((name) =>
            fleet.kubernetes.apply(leases, { metadata: { namespace: 'kube-node-lease', name }, spec }),
          );
          await Promise.all([...renewals, sleep(RENEW_MS)]);
        }
      }
      await renew(['node-1', 'node-2'], 3);
      await sleep(RENEW_MS * 4);
      expect(seen).to.eql({ unknown: false, closed: false });

      await eventually('unknown health', () => renew(['node-2'], 1).then(() => seen.unknown), {
        seconds: 20,
        everyMs: 0,
      });
      const next = await observerAfter(first);
      expect(seen.closed).to.equal(true);
      expect((await fleet.kubernetes.get(pods, { namespace, name: `${next}-x` })).spec.nodeName).to.equal('node-2');
      await eventually(
        'the old Job to be deleted',
        async () => !(await fleet.kubernetes.get(jobs, { namespace, name: first })),
        { everyMs: 100 },
      );
    });
  });
}
