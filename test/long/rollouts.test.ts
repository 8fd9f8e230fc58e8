import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import * as fc from 'fast-check';
import { labels } from '../../shared/names.ts';
import { isWorking } from '../harness/drain-watch.ts';
import { startFaultyProxy } from '../harness/faulty-proxy.ts';
import { cleanUpClusters, givenCluster, pool } from '../harness/given.ts';
import { kubectl } from '../harness/kubernetes.ts';
import { green, labelsOf, podUids, relabel, versionsOf, watchRestarts } from '../harness/restart-watch.ts';
import { killContainers, killController, needsSandbox } from '../harness/sandbox-powers.ts';
import { eventually } from '../harness/wait.ts';
import { UNHARMED } from '../harness/witness.ts';

const EXCLUDED = 'cluster.routing.allocation.exclude._name';
const SEED = Number(process.env.E2E_SEED ?? 1);

/** Kills the controller or the working Jobs at moments that the seed chooses. The returned function counts the kills. */
function startKilling(cluster, seed) {
  const blow = fc.record({ afterMs: fc.integer({ min: 1000, max: 12_000 }), controller: fc.boolean() });
  const blows = fc.sample(fc.noBias(blow), { seed, numRuns: 60 });
  const kills = { controller: 0, worker: 0 };
  const stopped = new AbortController();
  const running = (async () => {
    for (const { afterMs, controller } of await blows) {
      await sleep(afterMs, undefined, { signal: stopped.signal });
      // A successor needs the Lease to run out, so more kills than these would leave nobody to make progress.
      if (controller && kills.controller < 2) kills.controller += Math.min(1, await killController());
      else if (kills.worker < 5) {
        const workers = (await cluster.workerPods()).filter(
          (pod) => isWorking(pod) && pod.metadata.labels[labels.operation] !== 'observe',
        );
        for (const pod of workers) kills.worker += await killContainers(pod);
      }
    }
  })().catch((error) => stopped.signal.aborted || Promise.reject(error));
  async function stop() {
    stopped.abort();
    await running;
    return kills;
  }
  cluster.onDestroy(stop);
  return stop;
}

describe('rollouts that meet trouble', () => {
  cleanUpClusters({ story: true });
  let cluster, witness;
  const fullStrength = () =>
    cluster.until(
      'full strength',
      ({ status }) => status.readyNodes === '3/3' && status.health === 'green' && !status.rollout && !status.operation,
      {
        seconds: 240,
      },
    );

  before(async function () {
    needsSandbox(this);
    cluster = await givenCluster({ secure: false, pools: [pool('nodes', 3)] });
    await eventually('the client Service', () => cluster.call('GET', '/'));
    await cluster.call('PUT', '/_cluster/settings', { persistent: { [EXCLUDED]: 'theirs' } });
  });
  beforeEach(async () => {
    witness = await cluster.startWitness();
  });

  async function expectNoHarm() {
    expect(await witness.stop()).to.include(UNHARMED);
    expect(await cluster.leftovers()).to.eql([`${EXCLUDED}=theirs`]);
  }

  it('rolls back a bad setting, an image that cannot be pulled and resources that fit nowhere, each on one node', async () => {
    const stopWatching = await watchRestarts(cluster);
    const { spec: good } = await cluster.resource();
    for (const [change, cause] of [
      [({ general }) => (general.additionalConfig['no.such.setting'] = 1), /unknown setting \[no\.such\.setting\]/],
      [
        ({ general }) => Object.assign(general, { version: '3.9.9', image: 'registry.invalid/opensearch:3.9.9' }),
        /cannot pull image registry\.invalid/,
      ],
      [({ nodePools }) => (nodePools[0].resources.requests.cpu = '900'), /Insufficient cpu/],
    ]) {
      // The crash loop must not need the time-out.
      const rejoinTimeout = cause.source.includes('setting') ? '10m' : '25s';
      await cluster.edit((spec) =>
        change(Object.assign(spec, structuredClone(good), { updateStrategy: { rejoinTimeout } })),
      );
      const { spec: asked } = await cluster.resource();
      await cluster.reports(new RegExp(`^Stalled RolledBack.*${cause.source}`), { seconds: 150 });
      await fullStrength();
      expect((await cluster.resource()).spec).to.eql(asked);
      expect((await cluster.condition('Stalled')).message).to.match(cause);
    }
    await cluster.edit((spec) => Object.assign(spec, good));
    await cluster.ready();
    expect((await stopWatching()).mostDown).to.equal(1);
    await expectNoHarm();
  });

  it('never has two nodes down when config, then replicas, change while a pod is absent (F8), and retries a failed clean-up (F11)', async () => {
    let refused = 0;
    const proxy = await startFaultyProxy(cluster, ({ method, body }) => {
      if (method !== 'PUT' || !body.includes('allocation.enable":null') || refused >= 3) return;
      refused++;
      return { status: 500, body: { error: { reason: 'injected fault' } } };
    });
    await cluster.patch({ general: { operatorClusterURL: proxy.address } });
    await cluster.ready();
    await green(cluster);
    const stopWatching = await watchRestarts(cluster);

    await cluster.kubectl(['delete', 'pod', 'search-nodes-1', '--wait=false']);
    await relabel(cluster, 'second');
    await cluster.resize('nodes', 4);
    await cluster.ready();
    expect(await labelsOf(cluster)).to.eql(Array(4).fill('second'));
    await cluster.patch({ general: { operatorClusterURL: null } });
    await cluster.scale('nodes', 3);

    expect((await stopWatching()).mostDown).to.equal(1);
    expect(refused).to.equal(3);
    await expectNoHarm();
  });

  it('shares its one disruption with kubectl drain', async () => {
    await green(cluster);
    const stopWatching = await watchRestarts(cluster);
    const before = await cluster.pods();
    await relabel(cluster, 'third');
    const going = await eventually('the first restart', async () =>
      (await cluster.pods()).find(({ metadata }) => metadata.deletionTimestamp),
    );
    const host = before.map(({ spec }) => spec.nodeName).find((name) => name !== going.spec.nodeName);
    const uncordon = () => kubectl(['uncordon', host]);
    cluster.onDestroy(uncordon);

    await kubectl(['drain', host, '--delete-emptydir-data', '--timeout=300s'], { timeoutMs: 320_000 });
    await cluster.ready();
    expect((await cluster.pods()).map(({ spec }) => spec.nodeName)).not.to.include(host);
    await uncordon();
    expect((await stopWatching()).mostDown).to.equal(1);
    expect(await labelsOf(cluster)).to.eql(Array(3).fill('third'));
    await expectNoHarm();
  });

  for (const [what, change, check, seed] of [
    [
      'a rolling restart',
      () => relabel(cluster, 'fourth'),
      async () => expect(await labelsOf(cluster)).to.eql(Array(3).fill('fourth')),
      SEED,
    ],
    [
      'the major upgrade',
      () => cluster.patch({ general: { version: '3.5.0' } }),
      async () => expect(await versionsOf(cluster)).to.eql(Array(3).fill('3.5.0')),
      SEED + 1,
    ],
  ]) {
    it(`finishes ${what} while the controller and workers are killed (E2E_SEED=${SEED})`, async () => {
      const stopWatching = await watchRestarts(cluster);
      const before = await podUids(cluster);
      const stopKilling = startKilling(cluster, seed);
      await change();
      await cluster.ready({ seconds: 600, patient: true });

      const kills = await stopKilling();
      expect(kills.controller, 'controllers killed').to.be.above(0);
      expect(kills.worker, 'workers killed').to.be.above(0);
      const { order, mostDown } = await stopWatching();
      expect(order).to.have.members(Object.keys(before));
      expect(mostDown).to.equal(1);
      await check();
      await expectNoHarm();
    });
  }
});
