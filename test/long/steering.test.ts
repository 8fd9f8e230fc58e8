import { expect } from 'chai';
import { AWARENESS } from '../../shared/contracts/cluster-state.ts';
import { isWorking } from '../harness/drain-watch.ts';
import { cleanUpClusters, givenCluster, pool } from '../harness/given.ts';
import { operate, requestOperation } from '../harness/operations.ts';
import { green, podUids } from '../harness/restart-watch.ts';
import { killContainers, needsSandbox } from '../harness/sandbox-powers.ts';
import { eventually } from '../harness/wait.ts';

const NODE = 'search-nodes-1';
const ZONE_WEIGHTS = '/_cluster/routing/awareness/zone/weights';

/** Painless cannot sleep, and allows a million turns of a loop for each document. */
const UNTIL = 'for (int i = 0; i < 400000 && System.currentTimeMillis() < params.until; i++) { Math.sin(i); } true';

describe('the routing weights of a cluster with zone awareness', () => {
  cleanUpClusters();
  let cluster;
  const settings = () => cluster.call('GET', '/_cluster/settings?flat_settings');
  const setAwareness = (persistent, transient) =>
    cluster.call('PUT', '/_cluster/settings', {
      persistent: { [AWARENESS]: persistent },
      transient: { [AWARENESS]: transient },
    });

  /** Keeps the node in the query phase for this long, and then fetches from it. */
  function searchSlowly(seconds: number) {
    const script = { source: UNTIL, params: { until: Date.now() + seconds * 1000 } };
    const path = `/slow/_search?preference=_only_nodes:${NODE}`;
    return cluster.request('POST', path, { query: { script: { script } } }, { timeoutMs: 60_000 }).catch(String);
  }

  /** Returns while the restart Job has steered searches away from the node, and waits for one that is running. */
  async function beginRestart(name: string, searchSeconds: number) {
    await green(cluster);
    const search = searchSlowly(searchSeconds);
    const restart = await requestOperation(cluster, name, { type: 'Restart', node: NODE });
    await cluster.reports(/SearchesRunning/, { seconds: searchSeconds });
    const { awareness } = await cluster.weights();
    expect(awareness.pod_uid).to.include({ [(await podUids(cluster))[NODE]]: 0 });
    return { search, restart };
  }

  before(async () => {
    cluster = await givenCluster({ secure: false, pools: [pool('nodes', 2)], spec: { zoneAwareness: {} } });
    await eventually('the client Service', () => cluster.call('GET', '/'));
    await cluster.createIndex('slow', { number_of_shards: 1, number_of_replicas: 1 });
    await cluster.addDocuments('slow', 4000);
  });

  it('hold a restart until a slow search has ended, and leave the zones of opensearch.yml in force', async () => {
    const before = await settings();
    const { search, restart } = await beginRestart('patient', 20);
    const { undo } = (await cluster.status()).record;
    expect(undo.steering).to.eql({ awareness: 'zone,pod_uid' });
    expect((await settings()).transient).not.to.have.property(AWARENESS);

    const { body } = await search;
    expect(body._shards).to.include({ successful: 1, failed: 0 });
    expect(body.hits.hits).to.have.length(10);
    await restart.reaches('Complete');
    expect([await cluster.leftovers(), await settings()]).to.eql([[], before]);
  });

  it("are undone after a killed Job and a cancel, with the user's awareness intact in both layers", async function () {
    needsSandbox(this);
    await setAwareness('zone,row', 'zone');
    const before = [await settings(), await podUids(cluster)];
    const { search, restart } = await beginRestart('killed', 20);
    const [worker] = (await cluster.workerPods('restart')).filter(isWorking);
    expect(await killContainers(worker)).to.equal(1);
    expect((await cluster.leftovers()).join()).to.contain('weights');

    await restart.cancel();
    await eventually('the weights to be lifted', async () => (await cluster.leftovers()).length === 0);
    await cluster.ready();
    expect([await settings(), await podUids(cluster)]).to.eql(before);
    await setAwareness(null, null);
    await search;
  });

  it("are not set over the user's own, and the Job says so", async () => {
    await green(cluster);
    const zones = (await cluster.call('GET', '/_cat/nodeattrs?format=json')).filter(({ attr }) => attr === 'zone');
    const weights = Object.fromEntries(zones.map(({ value }, position) => [value, `${position + 1}`]));
    await cluster.call('PUT', ZONE_WEIGHTS, { weights, _version: (await cluster.weights())?._version ?? -1 });
    const theirs = await cluster.weights();

    await operate(cluster, 'theirs', { type: 'Restart', node: NODE });
    expect(await cluster.jobLogs('restart')).to.match(/not steered away from search-nodes-1.*weights of its own/);
    expect(await cluster.weights()).to.eql(theirs);
    await cluster.call('DELETE', ZONE_WEIGHTS, { _version: theirs._version });
  });

  it('are undone when a resource that was deleted in mid-restart is applied again', async () => {
    const { restart } = await beginRestart('deleted', 20);
    const { _version } = await cluster.weights();
    await cluster.kubectl(['delete', 'opensearchclusters.opensearch-operator.io', cluster.name]);
    await restart.cancel();
    await eventually('the pods to be deleted', async () => (await cluster.pods()).length === 0);

    await cluster.apply(cluster.manifest);
    await cluster.ready();
    expect(await eventually('the client Service', () => cluster.leftovers())).to.eql([]);
    expect(await cluster.weights()).to.eql({ awareness: {}, _version: _version + 1 });
    expect((await cluster.jobLogs('settle')) + (await cluster.jobLogs('join'))).to.contain('Routing searches as usual');
    expect(await cluster.count('slow')).to.equal(4000);
  });
});
