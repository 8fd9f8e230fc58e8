import { expect } from 'chai';
import { range } from 'es-toolkit';
import { observeFleet } from '../../../controller/cluster/fleet.ts';
import { Config } from '../../../controller/runtime/config.ts';
import { clusters } from '../../../shared/api/cluster/resource.ts';
import { configMaps, pods, statefulSets } from '../../../shared/kubernetes/kinds.ts';
import { refOf } from '../../harness/fleet/fleet.ts';
import { conditionOf } from '../../harness/kubernetes.ts';
import { eventually } from '../../harness/wait.ts';

export const LIMITS = { maxConcurrent: 1, holdAfterRollbacks: 1 };

const soon = <T>(what: string, check: () => Promise<T>) => eventually(what, check, { seconds: 30, everyMs: 100 });
const rack = (value: string | null) => ({ general: { additionalConfig: value && { 'node.attr.rack': value } } });
const slotOf = ({ status }) => status.record.rolloutSlot;

/** A restart Job never ends here, so a cluster keeps its slot until the test takes it away. It uses clusters 0 to 3. */
export function describeRollouts(given) {
  describe('under a limit of one rollout', () => {
    const { namespace } = refOf(0);
    let fleet, restart;
    /** The numbers of the clusters, in the order in which they are to get the slot. */
    let order: number[];
    const holders = new Set<string>();
    let mostHolders = 0;

    const get = (number: number) => fleet.kubernetes.get(clusters, refOf(number));
    const holds = (number: number) =>
      soon(`search-${number} to restart a node`, async () => (await get(number)).status.record.disruption);
    const waits = (number: number, text: string) =>
      soon(`search-${number} to say "${text}"`, async () => {
        const { reason, message, status } = conditionOf(await get(number), 'Reconciling');
        expect(`${status} ${reason}`, message).to.equal('True RolloutQueued');
        return expect(message).to.include(text);
      });

    before(() => {
      ({ fleet, restart } = given());
      fleet.watch(clusters, (type, cluster) => {
        if (type !== 'DELETED' && slotOf(cluster)?.state === 'Held') holders.add(cluster.metadata.name);
        else holders.delete(cluster.metadata.name);
        mostHolders = Math.max(mostHolders, holders.size);
      });
    });
    afterEach(() => expect(mostHolders, 'the most clusters that have held a slot together').to.equal(1));

    it('lets one of several clusters that are edited at once begin, and the others name it', async () => {
      expect((await fleet.kubernetes.list(clusters, namespace)).filter(slotOf), 'slots before the edits').to.eql([]);
      await Promise.all(range(4).map((number) => fleet.edit(number, rack('a'))));
      const all = await soon('one holder, and a queue', async () => {
        const found = await Promise.all(range(4).map(get));
        return (
          found
            .map((one) => slotOf(one)?.state)
            .sort()
            .join() === 'Held,Waiting,Waiting,Waiting' && found
        );
      });
      const place = (number: number) => `${slotOf(all[number]).state} ${slotOf(all[number]).since} ${number}`;
      order = range(4).sort((a, b) => (place(a) < place(b) ? -1 : 1));
      await holds(order[0]);
      for (const number of order.slice(1)) await waits(number, `waits for ${namespace}/search-${order[0]}`);
      expect(all.filter(({ status }) => status.record.disruption)).to.have.length(1);
    });

    it('checks a claim against the API server, however stale the cache is', async () => {
      const config = Config.parse({ rollouts: LIMITS, namespaces: ['default', namespace] });
      const context = { config, kubernetes: fleet.kubernetes, cache: { list: () => [] } };
      const { others } = await observeFleet(context, refOf(order[1]), { rolloutSlot: { state: 'Claimed' } }, true);
      expect(others.map(({ slot }) => slot.state).sort()).to.eql(['Held', 'Waiting', 'Waiting']);
    });

    it('keeps the slot and the order under a new leader, and passes it on when its holder is paused or deleted', async () => {
      await restart();
      await fleet.edit(order[0], { paused: true });
      await holds(order[1]);
      await fleet.kubernetes.delete(clusters, refOf(order[1]));
      await holds(order[2]);
      await waits(order[3], `search-${order[2]}`);
    });

    it('holds the queue after a rollback, until the change is reverted', async () => {
      const [, , broken, next] = order;
      const ref = { namespace, name: `search-${broken}-nodes` };
      const podRef = { namespace, name: `${ref.name}-2` };
      const old = await fleet.kubernetes.get(pods, podRef);
      async function replacePod(metadata, status) {
        await fleet.kubernetes.delete(pods, podRef, { gracePeriodSeconds: 0 });
        const { labels, annotations } = metadata;
        const pod = await fleet.kubernetes.create(pods, {
          metadata: { ...podRef, labels, annotations },
          spec: old.spec,
        });
        return fleet.kubernetes.replaceStatus(pods, { ...pod, status });
      }
      await fleet.kubernetes.delete(pods, podRef, { gracePeriodSeconds: 0 });
      const { spec } = await soon('the new template', async () => {
        const set = await fleet.kubernetes.get(statefulSets, ref);
        return set.metadata.generation > 1 && set;
      });
      const crashing = { ready: false, restartCount: 3, state: { waiting: { reason: 'CrashLoopBackOff' } } };
      const containerStatuses = old.status.containerStatuses.map((container) => ({ ...container, ...crashing }));
      await replacePod(spec.template.metadata, { ...old.status, conditions: [], containerStatuses });
      await waits(next, `rolled back in ${namespace}/search-${broken}`);

      const { uid } = (await replacePod(old.metadata, old.status)).metadata;
      const observer = (await get(broken)).status.record.jobs.find(({ lane }) => lane === 'observe');
      const { metadata, data } = await fleet.kubernetes.get(configMaps, { namespace, name: observer.name });
      const observation = data.observation.replace(old.metadata.uid, uid);
      await fleet.kubernetes.patch(configMaps, metadata, { data: { observation } });
      await fleet.edit(broken, rack(null));
      await holds(next);
    });
  });
}
