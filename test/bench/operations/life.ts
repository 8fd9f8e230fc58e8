/** The timed stages of one cluster's life, whoever drives it. */
import { clusters } from '../../../shared/api/cluster/resource.ts';
import { jobs } from '../../../shared/kubernetes/kinds.ts';
import { isReady } from '../../harness/cluster-waits.ts';
import { secondsOf } from '../figures.ts';
import { checkObjects } from './objects.ts';
import { kubernetes, LAST, NODES, when, type Site } from './site.ts';

interface Driver {
  form(): Promise<unknown>;
  /** `mark` becomes the pods' annotation `restarted`. */
  restart(mark: string): Promise<unknown>;
  shrink(): Promise<unknown>;
}

export function lifeAt(site: Site, driver: Driver) {
  const { namespace } = site;
  const timed = (work, done) => secondsOf(() => work().then(done));
  /** A floor has no resource, and so is ready at once. */
  const ready = () => when(clusters, { namespace }, (all) => all.every(isReady));

  /** Untimed. It gives the number of Jobs so far. */
  async function calm() {
    await ready();
    await site.call('GET', '/_cluster/health?wait_for_no_relocating_shards&wait_for_events=languid&timeout=25s');
    return (await kubernetes.list(jobs, namespace)).length;
  }

  function restart(mark: string) {
    const isRestarted = (pod) => pod.metadata.annotations.restarted === mark;
    return timed(
      () => driver.restart(mark),
      () => site.atRest(NODES, isRestarted),
    );
  }

  return {
    async form() {
      const firstWrite = await timed(driver.form, site.firstWrite);
      return { firstWrite, ready: firstWrite + (await secondsOf(() => Promise.all([site.atRest(NODES), ready()]))) };
    },

    async empty() {
      await site.createIndex('empty', { number_of_shards: NODES, number_of_replicas: 1 });
      await calm();
      return { emptyRestart: await restart('empty') };
    },

    async withData() {
      await site.fill();
      const jobsBefore = await calm();
      const seconds = await restart('with-data');
      const restartJobs = (await calm()) - jobsBefore;
      const held = await site.megabytesOn(LAST);
      const shrink = await timed(driver.shrink, () => site.atRest(NODES - 1));
      await calm();
      return { restart: seconds, restartJobs, held, shrink };
    },

    async declare(work: (site: Site) => Promise<void>) {
      const seconds = await secondsOf(() => work(site));
      await checkObjects(site);
      return seconds;
    },
  };
}
