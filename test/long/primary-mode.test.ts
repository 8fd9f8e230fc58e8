/** OpenSearch drops the new primary terms of an election in which a node that has restarted takes part. */
import { expect } from 'chai';
import { cleanUpClusters, givenCluster, pool } from '../harness/given.ts';
import { isReady } from '../harness/cluster-waits.ts';
import { electedManager } from '../harness/restart-watch.ts';
import { killContainers, needsSandbox } from '../harness/sandbox-powers.ts';
import { eventually } from '../harness/wait.ts';

const SURVIVOR = 'search-quick-0';
const SHARDS = 12;

/** The survivor must win the election, and these settings only make that likely. */
const ATTEMPTS = 3;
const QUICK = { additionalConfig: { 'cluster.election.max_timeout': '300ms' } };
const SLOW = {
  additionalConfig: { 'cluster.election.initial_timeout': '10s', 'cluster.election.back_off_time': '10s' },
};

/** Kills the elected manager and one more, waits for green health, and gives the logs of any reopen Jobs. */
async function loseQuorum(cluster) {
  await cluster.call('POST', `/_cluster/voting_config_exclusions?node_names=${SURVIVOR}`);
  await eventually('another manager', async () => ![SURVIVOR, undefined].includes(await electedManager(cluster)));
  await cluster.call('DELETE', '/_cluster/voting_config_exclusions?wait_for_removal=false');
  await eventually('three voters', async () => {
    const { metadata } = await cluster.call('GET', '/_cluster/state/metadata');
    return metadata.cluster_coordination.last_committed_config.length === 3;
  });
  await Promise.all((await cluster.pods()).filter(({ metadata }) => metadata.name !== SURVIVOR).map(killContainers));
  await cluster.until('the loss to show', (resource) => !isReady(resource));
  const hasEnded = (resource) => isReady(resource) && resource.status.health === 'green';
  await cluster.until('green health', hasEnded, { seconds: 180 });
  return cluster.kubectl(['logs', '--tail=-1', '-l', 'opensearch-operator.io/operation=reopen']);
}

for (const version of ['2.19.1', '3.5.0'])
  describe(`primaries that take no writes after an election, on OpenSearch ${version}`, () => {
    cleanUpClusters();

    it('are reopened, with every write', async function () {
      needsSandbox(this);
      const pools = [pool('quick', 1, undefined, QUICK), pool('slow', 2, undefined, SLOW)];
      const cluster = await givenCluster({ version, pools });
      const witness = await cluster.startWitness({ shards: SHARDS });
      await cluster.createIndex('frozen', { number_of_shards: SHARDS, number_of_replicas: 2 });
      await cluster.addDocuments('frozen', 500);
      await cluster.call('PUT', '/frozen/_settings', { 'index.blocks.write': true });
      await witness.wrote(20);

      let logs = '';
      for (let left = ATTEMPTS; left > 0 && !logs; left--) logs = await loseQuorum(cluster);
      expect(logs).to.include('Reopening the primaries that take no writes').and.include('is no longer stuck');
      await witness.wrote(witness.ids().length + 5 * SHARDS);
      expect(await witness.stop()).to.include({ lostWrites: 0 });
      expect(await cluster.count('frozen')).to.equal(500);
    });
  });
