/** What a user does with `kubectl opensearch adopt`, while clients use the cluster as they always have. */
import { expect } from 'chai';
import { isEqual, xorWith } from 'es-toolkit';
import { labels } from '../../../shared/names.ts';
import { clientOf } from '../../harness/cluster-client.ts';
import type { Cluster } from '../../harness/cluster.ts';
import { isPodReady } from '../../harness/kubernetes.ts';
import type { Endpoint } from '../../harness/opensearch.ts';
import { plugin } from '../../harness/plugin.ts';
import { killController } from '../../harness/sandbox-powers.ts';
import { startSearchLoad } from '../../harness/search-load.ts';
import { eventually } from '../../harness/wait.ts';
import { startWitness } from '../../harness/witness.ts';

const uids = (objects) => objects.map(({ metadata }) => `${metadata.name}/${metadata.uid}`);

/** `endpoint` has the old cluster's Service, CA and password, and its client never learns of any other. */
export async function storyOf(cluster: Cluster, endpoint: Endpoint, nodes = 3) {
  const client = { ...cluster, ...clientOf(() => Promise.resolve(endpoint)) };
  const all = (plural: string) => cluster.list(plural, '');
  const nodePods = async () =>
    (await all('pods')).filter(({ metadata }) => metadata.labels['statefulset.kubernetes.io/pod-name']);
  const isFormed = async () =>
    (await nodePods()).filter(isPodReady).length === nodes && (await client.members()).length === nodes;
  await eventually('the old cluster to form', isFormed, { seconds: 420, everyMs: 2000 });

  const identity = async () => ({
    uuid: await client.uuid(),
    allocation: await client.leftovers(),
    claims: uids(await all('persistentvolumeclaims')).filter((name) => !name.includes('bootstrap')),
    service: uids([await cluster.get('services', endpoint.host.split('.')[0])]),
  });
  const objects = async () => {
    const sets = await all('statefulsets');
    const rest = (await Promise.all(['services', 'secrets', 'poddisruptionbudgets'].map(all))).flat();
    return [...sets, ...rest].map(({ metadata: { name, labels, ownerReferences }, spec, data }) => ({
      name,
      labels,
      ownerReferences,
      spec,
      data,
    }));
  };
  const [before, oldPods] = [await identity(), uids(await nodePods())];
  const witness = await startWitness(client);
  const load = await startSearchLoad(client, { clients: 2, pauseMs: 100 });

  const run = (...flags: string[]) => plugin(['adopt', cluster.name, '-n', cluster.namespace, ...flags]);
  async function adopt(...flags: string[]) {
    const result = await run(...flags);
    expect(result.code, result.stderr).to.equal(0);
    return result;
  }
  const noNodeRestarted = async () => expect(uids(await nodePods())).to.eql(oldPods);

  return {
    client,
    run,
    adopt,
    noNodeRestarted,
    async preview() {
      const found = await objects();
      const result = await adopt();
      expect(await objects()).to.eql(found);
      expect(await cluster.resource()).to.equal(undefined);
      return result;
    },
    async takeOverAndGiveBack() {
      const found = await objects();
      await adopt('--yes', '--hold');
      for (const { metadata } of await all('statefulsets')) expect(metadata.labels).to.have.property(labels.pool);
      await adopt('--undo');
      await eventually('the objects to be as they were', async () => {
        const differences = xorWith(await objects(), found, isEqual);
        return expect(differences.length, JSON.stringify(differences)).to.equal(0);
      });
      await noNodeRestarted();
    },
    /** Kills the controller while the first node is down. */
    async moveNodes() {
      await adopt('--yes', '--no-wait');
      await cluster.until('a node to stop', async () => uids(await nodePods()).join() !== oldPods.join());
      expect(await killController()).to.be.above(0);
    },
    async end() {
      await cluster.until('the adoption to be complete', ({ status }) => status.adoption === 'Complete', {
        seconds: 480,
      });
      await cluster.ready();
      await witness.wrote(witness.ids().length + 1);
      const [seen, searched] = [await witness.stop(), await load.stop()];
      console.log(`Witness: ${JSON.stringify(seen)}`);
      expect(seen).to.include({ lostWrites: 0, wentRed: false });
      expect(await identity()).to.eql(before);
      expect((await cluster.status()).clusterUUID).to.equal(before.uuid);
      for (const { spec } of await nodePods()) expect(spec.containers[0].command.join()).to.contain('start.sh');
      expect((await run('--undo')).stderr).to.contain('cannot be given back');
      return searched;
    },
  };
}
