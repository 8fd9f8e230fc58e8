import { expect } from 'chai';
import { cleanUpClusters, givenCluster, pool } from '../harness/given.ts';
import { requestOperation } from '../harness/operations.ts';
import { electedManager, podUids } from '../harness/restart-watch.ts';
import { eventually, throughout } from '../harness/wait.ts';

describe('three managers, of which one is absent', () => {
  cleanUpClusters();

  it('keep their quorum through a Restart that waives only EveryNodePresent (F30)', async () => {
    const cluster = await givenCluster({ secure: false, pools: [pool('nodes', 3)] });
    const elected = await eventually('a manager', () => electedManager(cluster));
    const [absent, node] = (await cluster.members()).filter((name) => name !== elected);
    // A finalizer keeps a deleted pod's name taken, so its node stays down.
    const hold = (finalizers) =>
      cluster.kubectl(['patch', 'pod', absent, '--type=merge', '-p', JSON.stringify({ metadata: { finalizers } })]);
    await hold(['example.com/hold']);
    cluster.onDestroy(() => hold(null).catch(() => {}));
    await cluster.kubectl(['delete', 'pod', absent, '--wait=false']);
    await eventually('the node to leave', async () => !(await cluster.members()).includes(absent));

    const before = await podUids(cluster);
    const restart = await requestOperation(cluster, 'bold', { type: 'Restart', node, waive: ['EveryNodePresent'] });
    await cluster.reports(/KeepQuorum/);
    await throughout(10, async () => {
      expect((await podUids(cluster))[node]).to.equal(before[node]);
      expect(await electedManager(cluster)).to.equal(elected);
    });

    await hold(null);
    await restart.reaches('Complete');
    expect((await podUids(cluster))[node]).not.to.equal(before[node]);
  });
});
