import { expect } from 'chai';
import { labels } from '../../shared/names.ts';
import { cleanUpClusters, givenCluster, pool } from '../harness/given.ts';
import { kubectl, list } from '../harness/kubernetes.ts';
import { green, watchRestarts } from '../harness/restart-watch.ts';
import { needsSandbox } from '../harness/sandbox-powers.ts';
import { NO_FAILED_SEARCH, startSearchLoad } from '../harness/search-load.ts';
import { eventually } from '../harness/wait.ts';
import { UNHARMED } from '../harness/witness.ts';

const DRAIN_SECONDS = 240;

const VOLUMES = {
  emptyDir: { emptyDir: {} },
  'node-pinned volumes': { pvc: { storageClass: 'node-pinned' }, replaceLocalVolumes: true },
};

/** Another scenario may have left a cluster whose budget stays closed, so the drains leave the pods of such clusters. */
async function drainFlags() {
  const names = (await list(undefined, 'opensearchclusters')).map(({ metadata }) => metadata.name);
  const others = names.filter((name) => name !== 'drained');
  const selector = others.length > 0 ? [`--pod-selector=${labels.cluster} notin (${others})`] : [];
  return ['--ignore-daemonsets', '--delete-emptydir-data', `--timeout=${DRAIN_SECONDS}s`, ...selector];
}

for (const [volumes, persistence] of Object.entries(VOLUMES)) {
  describe(`kubectl drain of every Kubernetes node in turn, with unreplicated indices on ${volumes}`, () => {
    cleanUpClusters();

    it('ends each time, with no lost write and no failed search', async function () {
      needsSandbox(this);
      const machines = (await list(undefined, 'nodes')).map(({ metadata }) => metadata.name);
      const cluster = await givenCluster({
        name: 'drained',
        secure: false,
        pools: [pool('nodes', 2, undefined, { persistence })],
      });
      cluster.onDestroy(() => kubectl(['uncordon', ...machines]));
      await eventually('the client Service', () => cluster.call('GET', '/'));
      const witness = await cluster.startWitness({ replicas: 0 });
      const load = await startSearchLoad(cluster, { shards: 4, replicas: 0, clients: 2, pauseMs: 20 });
      await cluster.reports(/^EvictionBlocked .*the only copy.*cordon the machine, and the operator moves the node/);
      const restarts = await watchRestarts(cluster);

      for (const machine of machines) {
        const started = Date.now();
        await kubectl(['drain', machine, ...(await drainFlags())], { timeoutMs: (DRAIN_SECONDS + 10) * 1000 });
        console.log(`The drain of ${machine} took ${Math.round((Date.now() - started) / 1000)} s.`);
        await eventually('every pod to have another machine', async () => {
          const places = (await cluster.pods()).map(({ spec }) => spec.nodeName);
          return places.length === 2 && places.every((place) => place && place !== machine);
        });
        await kubectl(['uncordon', machine]);
      }
      await cluster.ready();
      await green(cluster);

      const { order, mostDown } = await restarts();
      const [searches, writes] = [await load.stop(), await witness.stop()];
      console.log(`Witness: ${JSON.stringify(writes)}`);
      expect(searches).to.include(NO_FAILED_SEARCH);
      expect(writes).to.include(UNHARMED);
      expect([order.sort(), mostDown]).to.eql([['drained-nodes-0', 'drained-nodes-1'], 1]);
      expect(await cluster.leftovers()).to.eql([]);
    });
  });
}
