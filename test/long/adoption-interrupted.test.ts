import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { parse } from 'yaml';
import { giveBack } from '../../controller/adoption/give-back.ts';
import { originalOf } from '../../controller/adoption/record.ts';
import { findSource } from '../../controller/adoption/source.ts';
import { takeOver } from '../../controller/adoption/take-over.ts';
import { theirObjects } from '../../controller/adoption/their-kinds.ts';
import { createEnsure } from '../../controller/runtime/ensure.ts';
import { clusters } from '../../shared/api/cluster/resource.ts';
import { clusterSpec } from '../../shared/api/cluster/spec.ts';
import { hasStatus } from '../../shared/kubernetes/api.ts';
import { connect } from '../../shared/kubernetes/client.ts';
import { pods, statefulSets } from '../../shared/kubernetes/kinds.ts';
import { labels } from '../../shared/names.ts';
import { startApiServer } from '../harness/api-server.ts';
import { THEIR_CRDS } from '../harness/old-clusters/of-operator.ts';
import { PROJECT } from '../harness/process.ts';
import { givenOperatorCluster } from '../integration/adoption/given.ts';

const WRITES = ['create', 'apply', 'patch', 'replace', 'replaceStatus', 'delete'];
const KILLED = new Error('killed');

/** Runs `work` as a controller would that is killed after so many writes. It says whether the work was finished. */
async function until(kubernetes, writes: number, work: (context) => Promise<void>) {
  const counted = WRITES.map((method) => [
    method,
    (...args) => (writes-- > 0 ? kubernetes[method](...args) : Promise.reject(KILLED)),
  ]);
  const mortal = { ...kubernetes, ...Object.fromEntries(counted) };
  const context = {
    kubernetes: mortal,
    cache: { get: () => undefined },
    ensure: createEnsure(mortal, { peek: () => undefined }),
  };
  for (let attempt = 0; ; attempt++) {
    const error = await work(context).catch((thrown) => thrown);
    if (!error || error === KILLED) return !error;
    if (!hasStatus(error, 409) || attempt > 400) throw error;
    await sleep(25);
  }
}

describe('an interrupted take-over', () => {
  let server;
  before(async () => {
    server = await startApiServer({ controllers: true });
    await server.kubectl(['apply', '-f', '-'], { input: { apiVersion: 'v1', kind: 'List', items: THEIR_CRDS } });
    await server.kubectl(['apply', '-k', join(PROJECT, 'crds')]);
    await server.kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
  });
  after(() => server?.stop());

  it('can be finished, and undone, after any write of either', async () => {
    const kubernetes = connect({ kubeconfig: server.kubeconfig });
    const old = await givenOperatorCluster({ server, kubernetes });
    const before = await old.contents();
    const { spec, ...manifest } = parse((await old.adopt()).stdout.split(/^---$/m)[0]);
    const { uid } = (await kubernetes.create(clusters, { ...manifest, spec })).metadata;
    const cluster = { ...old.ref, uid, generation: 1, spec: clusterSpec.parse(spec) };
    const [{ metadata: pod }] = await old.list(pods);

    for (let writes = 1, finished = false; !finished; writes++) {
      const original = originalOf(
        cluster,
        await findSource(kubernetes, old.ref),
        await theirObjects(kubernetes, old.ref),
      );
      const [take, give] = [
        (context) => takeOver(context, cluster, original),
        (context) => giveBack(context, cluster, original),
      ];
      for (const resumed of [false, true]) {
        finished = await until(kubernetes, writes, take);
        if (resumed) {
          await until(kubernetes, Infinity, take);
          expect((await old.list(statefulSets))[0].metadata.labels).to.include({ [labels.cluster]: 'logs' });
          await until(kubernetes, writes, give);
        }
        await until(kubernetes, Infinity, give);
        await old.returnsTo(before);
        Object.assign(
          original,
          originalOf(cluster, await findSource(kubernetes, old.ref), await theirObjects(kubernetes, old.ref)),
        );
      }
    }
    expect((await old.list(pods)).map(({ metadata }) => metadata.uid)).to.eql([pod.uid]);
  });
});
