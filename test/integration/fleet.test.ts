import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { range } from 'es-toolkit';
import { trim } from '../../controller/runtime/trim.ts';
import { observePod, observeSet } from '../../controller/workloads/read/objects.ts';
import { clusters } from '../../shared/api/cluster/resource.ts';
import { defineKind, pods, statefulSets } from '../../shared/kubernetes/kinds.ts';
import { labels } from '../../shared/names.ts';
import { build } from '../harness/built.ts';
import { refOf, startFleet } from '../harness/fleet/fleet.ts';
import { conditionOf } from '../harness/kubernetes.ts';
import { eventually } from '../harness/wait.ts';
import { describeObservers } from './fleet/observers.ts';
import { describeRollouts, LIMITS } from './fleet/rollouts.ts';
import { longQueues } from './fleet/queues.ts';

const clusterRoles = defineKind('rbac.authorization.k8s.io/v1', 'ClusterRole', 'clusterroles');

const SIZE = 8;
const LIMIT = { perSecond: 1, burst: 2 };

describe('the controller as it is built, with several clusters whose pods and workers are played', () => {
  const { namespace } = refOf(0);
  let fleet, controller;

  before(async () => {
    fleet = await startFleet(await build('controller'));
    controller = await fleet.startController();
    await fleet.growTo(SIZE);
  });
  after(() => fleet?.stop());

  it('sees in what its cache keeps of pods and StatefulSets all that it sees in the whole', async () => {
    for (const [kind, observe] of [
      [pods, observePod],
      [statefulSets, observeSet],
    ]) {
      const [whole] = await fleet.kubernetes.list(kind, namespace, { labelSelector: labels.pool });
      expect(observe(trim(kind, whole), { uid: '' }, 0)).to.eql(observe(whole, { uid: '' }, 0));
      expect(JSON.stringify(trim(kind, whole)).length).to.be.below(JSON.stringify(whole).length / 3);
    }
  });

  it('writes nothing and repeats no Job after a restart', async () => {
    await controller.caughtUp();
    await controller.stop();
    const since = Date.now();
    controller = await fleet.startController({ jobs: LIMIT });
    await controller.caughtUp();
    await sleep(1000);
    expect(fleet.writesSince(since)).to.eql([]);
  });

  it('starts Jobs no faster than the limit after a mass edit, and says which clusters wait', async () => {
    const since = Date.now();
    const spec = { clusterSettings: { 'search.max_buckets': 1 } };
    const isQueued = (cluster) => conditionOf(cluster, 'Reconciling').reason === 'JobQueued';
    await Promise.all([
      eventually(
        'a cluster that waits',
        async () => (await fleet.kubernetes.list(clusters, namespace)).some(isQueued),
        { everyMs: 100 },
      ),
      ...range(SIZE).map((number) => fleet.until('ready', number, () => fleet.edit(number, spec))),
    ]);
    const starts = fleet.writesSince(since).filter(({ verb, resource }) => verb === 'create' && resource === 'jobs');
    expect(starts).to.have.length(SIZE);
    for (const [before, { at }] of starts.entries())
      expect(before + 1).to.be.at.most(LIMIT.burst + ((at - since) / 1000) * LIMIT.perSecond);
  });

  describe('with long queues of requests', () => longQueues(() => ({ fleet })));

  describe('with limits on rollouts', () => {
    async function restart() {
      await controller.stop();
      controller = await fleet.startController({ rollouts: LIMITS });
    }
    // The first leader has the RBAC of an operator whose images alone were upgraded, and must work all the same.
    const roleRef = { name: 'opensearch-operator-nodes' };
    let rules;
    before(async () => {
      ({ rules } = await fleet.kubernetes.get(clusterRoles, roleRef));
      const others = rules.filter(({ resources }) => !resources.includes('leases'));
      await fleet.kubernetes.patch(clusterRoles, roleRef, { rules: others });
      await restart();
      await eventually('a warning', () => controller.log().includes('Cannot watch leases'), { everyMs: 100 });
    });
    async function replaceLeader() {
      await fleet.kubernetes.patch(clusterRoles, roleRef, { rules });
      await restart();
    }
    describeRollouts(() => ({ fleet, restart: replaceLeader }));
    describeObservers(() => ({ fleet, controller }));
  });
});
