import { expect } from 'chai';
import { sum } from 'es-toolkit';
import { sampling } from '../harness/drain-watch.ts';
import { cleanUpClusters, givenCluster, pool } from '../harness/given.ts';
import { operate } from '../harness/operations.ts';
import { podUids, versionsOf } from '../harness/restart-watch.ts';
import { NO_FAILED_SEARCH, startSearchLoad } from '../harness/search-load.ts';
import { eventually } from '../harness/wait.ts';

const LEAST_SEARCHES = 50_000;
const MOST_EXTRA_RESTARTS = 15;
/** With so many in flight, some searches are between query and fetch on any node at any instant. */
const LOAD = { clients: 16 };

describe('clients that search a cluster of three nodes without a pause', () => {
  cleanUpClusters({ story: true });
  let cluster;
  let load;

  async function expectNoFailure() {
    console.log(`      ${new Date().toISOString().slice(11, 19)} So far: ${JSON.stringify(load.counts())}`);
    // Stopping the load prints what went wrong.
    if (Object.keys(NO_FAILED_SEARCH).some((key) => load.counts()[key] > 0)) await load.stop();
    expect(load.counts()).to.include(NO_FAILED_SEARCH);
    expect(await cluster.leftovers()).to.eql([]);
  }

  let restarts = 0;
  async function restartNextNode() {
    await operate(cluster, `restart-${restarts}`, { type: 'Restart', node: `search-nodes-${restarts % 3}` });
    restarts++;
  }

  before(async () => {
    const spec = { updateStrategy: { steerSearches: false } };
    cluster = await givenCluster({ secure: false, pools: [pool('nodes', 3)], spec });
    await eventually('the client Service', () => cluster.call('GET', '/'));
  });

  it('see searches fail in a restart with steerSearches off', async () => {
    const control = await startSearchLoad(cluster, LOAD);
    const failures = () => control.counts().errorReplies + control.counts().partialResults;
    while (restarts < 3 && failures() === 0) await restartNextNode();
    await control.stop();
    console.log(`      ${restarts} node(s) restarted.`);
    expect(failures()).to.be.above(0);
    expect(await cluster.weights(), 'the cluster has never had weights').to.equal(undefined);
  });

  it('see no node restart when it is turned on', async () => {
    const before = await podUids(cluster);
    await cluster.patch({ updateStrategy: { steerSearches: null } });
    await cluster.ready();
    expect(await podUids(cluster)).to.eql(before);
  });

  it('see none fail in a restart on 2.19.1, in which no shard moves', async () => {
    load = await startSearchLoad(cluster, LOAD);
    const stopSampling = sampling(cluster, async () => ({
      steered: (await cluster.leftovers()).some((what) => what.startsWith('weights')),
      members: (await cluster.members()).length,
      at: Date.now(),
    }));
    const placement = async () =>
      (await cluster.shards(load.index)).map(({ shard, node }) => `${shard} ${node}`).sort();
    const before = await placement();
    await restartNextNode();
    const samples = await stopSampling();
    await expectNoFailure();
    expect(await placement()).to.eql(before);

    const lasted = samples.map(({ steered, at }, n) => (steered ? at - (samples[n - 1]?.at ?? at) : 0));
    console.log(`      The weights were in force for ${(sum(lasted) / 1000).toFixed(1)} s.`);
    expect(
      samples.some(({ steered, members }) => !steered && members === 2),
      'the weights are lifted before the node is back',
    ).to.equal(true);
  });

  it('see none fail in an upgrade to 3.5.0', async () => {
    await cluster.patch({ general: { version: '3.5.0' } });
    await cluster.ready({ seconds: 480 });
    await expectNoFailure();
    expect(await versionsOf(cluster)).to.eql(['3.5.0', '3.5.0', '3.5.0']);
  });

  it(`see none fail in requested restarts on 3.5.0, until they have sent ${LEAST_SEARCHES} searches`, async () => {
    const first = restarts;
    do {
      await restartNextNode();
      await expectNoFailure();
    } while (restarts - first < MOST_EXTRA_RESTARTS && load.counts().searches < LEAST_SEARCHES);
    console.log(`      ${restarts - first} node(s) restarted.`);
  });

  it('see none fail in a scale-down', async () => {
    await cluster.scale('nodes', 2);
    expect(await cluster.members()).to.have.length(2);
    await expectNoFailure();
    const counts = await load.stop();
    expect(counts).to.include(NO_FAILED_SEARCH);
    expect(counts.searches).to.be.at.least(LEAST_SEARCHES);
  });
});
