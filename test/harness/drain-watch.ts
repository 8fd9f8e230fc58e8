/** Checks that hold at every moment of a scale-down, and so are sampled all through it. */
import { setTimeout as sleep } from 'node:timers/promises';
import { nodeName, statefulSetName, WORKER_CONTAINER } from '../../shared/names.ts';
import type { Cluster } from './cluster.ts';

const MAX_SAMPLES = 2000;

/** The returned function stops the sampling, and resolves to the samples that could be taken. */
export function sampling<T>(cluster: Cluster, take: () => Promise<T>) {
  const samples: T[] = [];
  let stopped = false;
  const running = (async () => {
    for (let turn = 0; turn < MAX_SAMPLES && !stopped; turn++) {
      await take().then(
        (sample) => samples.push(sample),
        () => {},
      );
      await sleep(500);
    }
  })();
  async function stop() {
    stopped = true;
    await running;
    return samples;
  }
  cluster.onDestroy(stop);
  return stop;
}

export const isWorking = (pod) =>
  pod.status.containerStatuses?.some(({ name, state }) => name === WORKER_CONTAINER && state.running);

/** Each sample is the names of the drain workers that were running. */
export const watchDrainWorkers = (cluster: Cluster) =>
  sampling(cluster, async () =>
    (await cluster.workerPods('drain')).filter(isWorking).map(({ metadata }) => metadata.name),
  );

/** Each sample is the pool's size, and the shards that were then still on a node beyond it. */
export const watchRemovals = (cluster: Cluster, pool: string) =>
  sampling(cluster, async () => {
    const { replicas } = (await cluster.get('statefulsets', statefulSetName(cluster.name, pool))).spec;
    const kept = Array.from({ length: replicas }, (_, ordinal) => nodeName(cluster.name, pool, ordinal));
    const ofPool = (node?: string) => node?.startsWith(`${statefulSetName(cluster.name, pool)}-`);
    const holder = ({ node }) => node?.split(' ')[0];
    const stranded = (await cluster.shards()).filter((shard) => ofPool(holder(shard)) && !kept.includes(holder(shard)));
    return { replicas, stranded };
  });
