import { expect } from 'chai';
import { cleanUpClusters, givenCluster, pool } from '../harness/given.ts';
import { kubectl } from '../harness/kubernetes.ts';
import { OPERATOR_NAMESPACE } from '../harness/operator.ts';
import {
  allowance,
  electedManager,
  green,
  labelsOf,
  podUids,
  relabel,
  versionsOf,
  watchRestarts,
} from '../harness/restart-watch.ts';
import { eventually, throughout } from '../harness/wait.ts';
import { UNHARMED } from '../harness/witness.ts';

const EXCLUDED = 'cluster.routing.allocation.exclude._name';
const REMOVED_IN_3 = 'cluster.service.slow_master_task_logging_threshold';

describe('a secured cluster of three nodes on day two', () => {
  cleanUpClusters({ story: true });
  let cluster;
  const persistent = async () => (await cluster.call('GET', '/_cluster/settings?flat_settings')).persistent;

  before(async () => {
    const limits = [{ type: 'Container', default: { memory: '3Gi' }, defaultRequest: { 'ephemeral-storage': '1Mi' } }];
    const limitRange = { apiVersion: 'v1', kind: 'LimitRange', metadata: { name: 'defaults' }, spec: { limits } };
    cluster = await givenCluster({ pools: [pool('nodes', 3)], objects: [limitRange] });
    await eventually('the client Service', () => cluster.call('GET', '/'));
  });

  it('restarts no node for a change that needs none, nor because a LimitRange alters its pods (F23)', async () => {
    const before = await podUids(cluster);
    expect((await cluster.pods())[0].spec.containers[0].resources.limits).to.eql({ memory: '3Gi' });
    await cluster.patch({
      clusterSettings: { 'search.max_buckets': 4321, 'indices.recovery.max_bytes_per_sec': '77mb' },
      updateStrategy: { rejoinTimeout: '7m' },
      general: { annotations: { team: 'search' } },
    });
    await cluster.ready();
    expect(await persistent()).to.include({
      'search.max_buckets': '4321',
      'indices.recovery.max_bytes_per_sec': '77mb',
    });

    await cluster.call('PUT', '/_cluster/settings', { persistent: { [EXCLUDED]: 'theirs' } });
    await cluster.patch({ clusterSettings: { 'search.max_buckets': null } });
    await cluster.ready();
    expect(await persistent()).to.eql({ 'indices.recovery.max_bytes_per_sec': '77mb', [EXCLUDED]: 'theirs' });
    expect(await podUids(cluster)).to.eql(before);
  });

  it('restarts no node when a new operator finds a template that it would render otherwise', async () => {
    const before = await podUids(cluster);
    await cluster.kubectl(['set', 'env', 'statefulset/search-nodes', '-c', 'opensearch', 'FROM_AN_EARLIER_RELEASE=1']);
    await kubectl(['rollout', 'restart', 'deployments', '-n', OPERATOR_NAMESPACE]);
    await kubectl(['rollout', 'status', 'deployments', '-n', OPERATOR_NAMESPACE]);
    await cluster.patch({ updateStrategy: { rejoinTimeout: '8m' } });
    await cluster.ready();
    expect(await podUids(cluster)).to.eql(before);
    expect(await cluster.jobs('restart')).to.eql([]);
  });

  it('holds a restart for the maintenance window, then takes one node at a time, the elected manager last', async () => {
    const witness = await cluster.startWitness();
    await green(cluster);
    const manager = await electedManager(cluster);
    const stopWatching = await watchRestarts(cluster);
    await eventually('the budget to allow an eviction', async () => (await allowance(cluster)) === 1);

    const elsewhen = `0 ${(new Date().getUTCHours() + 12) % 24} * * *`;
    await cluster.patch({ updateStrategy: { maintenanceWindow: { schedule: elsewhen, duration: '1h' } } });
    await relabel(cluster, 'second');
    await cluster.reports(/OutsideMaintenanceWindow.*opens at/);
    await throughout(3, async () => expect(await cluster.jobs('restart')).to.eql([]));

    await cluster.patch({ updateStrategy: { maintenanceWindow: { schedule: '* * * * *' } } });
    await eventually('the budget to close', async () => (await allowance(cluster)) === 0);
    await cluster.ready();

    const { order, mostDown, statuses } = await stopWatching();
    expect(order).to.have.length(3);
    expect(order.at(-1)).to.equal(manager);
    expect(mostDown).to.equal(1);
    const rollouts = statuses.flatMap(({ rollout }) => rollout ?? []);
    expect([...new Set(rollouts.map(({ done, left }) => `${done}+${left}`))]).to.eql(['0+3', '1+2', '2+1']);
    expect(Date.parse(rollouts.at(-1).estimatedCompletion)).to.be.closeTo(Date.now(), 90_000);
    expect(await witness.stop()).to.include(UNHARMED);
    expect(await labelsOf(cluster)).to.eql(['second', 'second', 'second']);
    const logs = await cluster.jobLogs('restart');
    for (const node of order) expect(logs).to.include(`Steering searches away from ${node}`);
    expect(logs).not.to.include('Searches are not steered');
    expect(await cluster.leftovers()).to.eql([`${EXCLUDED}=theirs`]);
  });

  it('refuses an upgrade that skips a major, or that a node could not start after, before any template changes', async () => {
    const template = async () => (await cluster.get('statefulsets', 'search-nodes')).spec.template;
    const before = await template();
    await cluster.patch({ general: { version: '4.0.0' } });
    await cluster.reports(/^Stalled MajorVersionSkipped/);
    await cluster.patch({ general: { version: '3.5.0', additionalConfig: { 'gateway.expected_nodes': 3 } } });
    await cluster.reports(/^Stalled RemovedSettings.*gateway\.expected_nodes/);
    expect(await template()).to.eql(before);
  });

  it('upgrades to 3.5.0 with a removed setting (F13) and replicas that older nodes cannot take (F12)', async () => {
    await cluster.call('PUT', '/_cluster/settings', { persistent: { [REMOVED_IN_3]: '20s' } });
    const witness = await cluster.startWitness();
    const stopWatching = await watchRestarts(cluster);
    await cluster.patch({ general: { additionalConfig: { 'gateway.expected_nodes': null } } });

    const newer = await eventually(
      'the first upgraded node',
      async () =>
        (await cluster.call('GET', '/_cat/nodes?format=json&h=name,version')).find(({ version }) =>
          version.startsWith('3'),
        ),
      { seconds: 180 },
    );
    // It is born on the newer node, so its replica has to wait for the next.
    await cluster.call('PUT', '/newborn?timeout=1s', {
      settings: { number_of_replicas: 0, 'routing.allocation.require._name': newer.name },
    });
    await eventually('the node to have loaded its users', () => cluster.call('PUT', '/newborn/_doc/1', { kept: true }));
    await cluster.call('PUT', '/newborn/_settings', {
      number_of_replicas: 2,
      'routing.allocation.require._name': null,
    });
    await cluster.ready({ seconds: 480 });

    const { mostDown, statuses } = await stopWatching();
    expect(mostDown).to.equal(1);
    expect(statuses.map(({ phase }) => phase)).to.include('Upgrading');
    expect(await witness.stop()).to.include(UNHARMED);
    expect(await versionsOf(cluster)).to.eql(['3.5.0', '3.5.0', '3.5.0']);
    expect((await cluster.status()).version).to.equal('3.5.0');
    await green(cluster);
    for (const buckets of [5, 6])
      await cluster.call('PUT', '/_cluster/settings', { persistent: { 'search.max_buckets': buckets } });
  });

  it('refuses a downgrade, and a deleted pod returns on the running version (F14)', async () => {
    await cluster.patch({ general: { version: '2.19.1' } });
    await cluster.reports(/^Stalled DowngradeRefused.*3\.5\.0/);
    const before = await podUids(cluster);
    await cluster.kubectl(['delete', 'pod', 'search-nodes-0']);
    await cluster.until('the node to be back', async ({ status }) => {
      const [first] = await cluster.pods();
      return first.metadata.uid !== before['search-nodes-0'] && status.readyNodes === '3/3';
    });
    expect(await versionsOf(cluster)).to.eql(['3.5.0', '3.5.0', '3.5.0']);

    await cluster.patch({ general: { version: '3.5.0' } });
    await cluster.ready({ seconds: 30 });
    expect(await podUids(cluster)).to.include({
      'search-nodes-1': before['search-nodes-1'],
      'search-nodes-2': before['search-nodes-2'],
    });
  });
});
