import { expect } from 'chai';
import { omit } from 'es-toolkit';
import { evictable, tryEviction } from '../harness/evictions.ts';
import { cleanUpClusters, givenCluster, pool } from '../harness/given.ts';
import { kubectl } from '../harness/kubernetes.ts';
import { expectNoRestart, machineOf, ON_FIRST_MACHINE, ON_OTHER_MACHINES, uncordonAll } from '../harness/machines.ts';
import { allowance, podUids } from '../harness/restart-watch.ts';
import { needsSandbox } from '../harness/sandbox-powers.ts';
import { NO_FAILED_SEARCH, startSearchLoad } from '../harness/search-load.ts';
import { eventually } from '../harness/wait.ts';

describe('a cordon, in a cluster whose volumes outlive their machines', () => {
  cleanUpClusters({ story: true });
  const NODE = 'search-data-0';
  let cluster, before, home;

  it('restarts nothing, and leaves the pod to its eviction', async function () {
    needsSandbox(this);
    const probes = { readiness: { command: ['test', '!', '-e', '/tmp/unready'], periodSeconds: 1 } };
    const first = { ...ON_FIRST_MACHINE, probes };
    const pools = [pool('main', 1, undefined, first), pool('data', 1, ['data'], ON_OTHER_MACHINES)];
    cluster = await givenCluster({ secure: false, pools });
    cluster.onDestroy(uncordonAll);
    await eventually('the client Service', () => cluster.call('GET', '/'));
    await evictable(cluster, NODE);
    [before, home] = [await podUids(cluster), await machineOf(cluster, NODE)];
    await kubectl(['cordon', home]);
    await expectNoRestart(cluster, before);
    await evictable(cluster, NODE);
  });

  it('moves the node at once if the cluster opts in, restarts no other, and fails no search', async () => {
    const load = await startSearchLoad(cluster, { clients: 2, pauseMs: 20 });
    await cluster.patch({ updateStrategy: { restartOnCordon: true } });
    await cluster.reports(new RegExp(`Moving ${NODE} off Kubernetes node ${home}, which is cordoned`));
    await eventually('another machine', async () => ![home, undefined].includes(await machineOf(cluster, NODE)));
    await cluster.ready();
    expect(await load.stop()).to.include(NO_FAILED_SEARCH);
    expect(omit(await podUids(cluster), [NODE])).to.eql(omit(before, [NODE]));
    await kubectl(['uncordon', home]);
  });

  it('leaves a pod that could be scheduled nowhere else, and status says why', async () => {
    before = await podUids(cluster);
    await kubectl(['cordon', 'node-1']);
    const { message } = await cluster.reports(/^MoveBlocked/);
    expect(message).to.equal(
      'search-main-0 stays with Kubernetes node node-1, which is cordoned. No other Kubernetes node can take its pod: 1 marked for removal, 2 ruled out by its nodeSelector or node affinity.',
    );
    await expectNoRestart(cluster, before);
    expect((await cluster.condition('Ready')).status).to.equal('True');
    await kubectl(['uncordon', 'node-1']);
    await cluster.stopsReporting(/^MoveBlocked/);
  });

  it('lets a pod that is not ready be evicted, although it has closed the budget (P18)', async () => {
    await evictable(cluster, NODE);
    await cluster.kubectl(['exec', 'search-main-0', '--', 'touch', '/tmp/unready']);
    await eventually('the budget to close', async () => (await allowance(cluster)) === 0);
    await evictable(cluster, 'search-main-0');
    expect(await tryEviction(cluster, NODE)).to.include('disruption budget');
  });
});
