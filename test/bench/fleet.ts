/** The built controller with up to a thousand clusters. Pods and workers are played by `test/harness/fleet/`. */
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { forEachAsync, median, percentile, range } from 'es-toolkit';
import { Config } from '../../controller/runtime/config.ts';
import { configMaps, pods, secrets } from '../../shared/kubernetes/kinds.ts';
import { build } from '../harness/built.ts';
import { namespaces, startFleet } from '../harness/fleet/fleet.ts';
import { pool } from '../harness/given.ts';
import { buildEtcd } from './etcd.ts';
import { figure, progress, secondsOf, type Row } from './figures.ts';
import { cpuMs, peakMegabytes } from './usage.ts';

const RUNS = 3;

const settings = (value: number) => ({ clusterSettings: { 'search.max_buckets': value } });

/** The first action is a Job, a change to the StatefulSet, and a Job that needs a new revision first. */
const EDITS = [
  settings(1),
  { nodePools: [pool('nodes', 4)] },
  { general: { additionalConfig: { 'node.attr.label': 'edited' } } },
];

const count = (number: number) => number.toLocaleString('en');

async function addStrangers({ kubernetes }, each: number) {
  await kubernetes.create(namespaces, { metadata: { name: 'others' } });
  async function add(number: number) {
    const metadata = { namespace: 'others', name: `other-${number}`, labels: { app: 'other' } };
    const data = { content: randomBytes(1500).toString('base64') };
    await kubernetes.create(secrets, { metadata, data });
    await kubernetes.create(configMaps, { metadata, data });
    await kubernetes.create(pods, { metadata, spec: { containers: [{ name: 'other', image: 'other' }] } });
  }
  await forEachAsync(range(each), add, { concurrency: 8 });
}

/** `size` is the number of clusters. Everything else is in proportion. */
export async function* fleetCost(size: number): AsyncGenerator<Row> {
  const fleet = await startFleet(await build('controller'), { program: buildEtcd() });
  const [few, strangers] = [size / 10, size * 5];
  const { leaseSeconds, jobs } = Config.parse({});
  let leader = await fleet.startController();
  const peak = () => peakMegabytes(leader.pid);
  let edits = 1;

  /** Gives the controller's peak memory while the clusters formed, and leaves it stopped. */
  async function grow(from: number, to: number) {
    progress(`Forming ${count(to)} clusters`);
    await fleet.growTo(to);
    progress('Declaring their objects');
    await fleet.declareObjects(range(from, to));
    const megabytes = peak();
    await leader.stop();
    progress('Adding their Jobs and snapshots');
    await fleet.addPast(range(from, to));
    return megabytes;
  }

  /** The first start after `grow` writes, because it records the snapshots in the clusters' status. */
  async function restarts(times: number) {
    const runs = { peaks: [], seconds: [], writes: [] };
    for (let run = 0; run < times; run++) {
      await leader.stop();
      const since = Date.now();
      runs.seconds.push(await secondsOf(async () => (leader = await fleet.startController()).caughtUp()));
      await sleep(1000);
      runs.peaks.push(peak());
      runs.writes.push(fleet.writesSince(since).length);
    }
    return runs;
  }

  /** No cluster is revisited in a new leader's first moments, so those are left out. */
  async function rest(clusters: number) {
    await sleep(Math.max(15_000, clusters * 60));
    const [since, cpuBefore, restMs] = [Date.now(), cpuMs(leader.pid), Math.max(60_000, clusters * 180)];
    await sleep(restMs);
    return { share: (100 * (cpuMs(leader.pid) - cpuBefore)) / restMs, writes: fleet.writesSince(since).length };
  }

  /** The edit is made as the leader ends, so only its successor can act on it. */
  async function takeOver(signal: string, runs: number) {
    const seconds = [];
    for (let run = 0; run < runs; run++) {
      const [old, standby] = [leader, await fleet.startController()];
      await standby.warm();
      const end = () => old.stop(signal).then(() => fleet.edit(0, settings(++edits)));
      await fleet.until('ready', 0, async () => seconds.push(await secondsOf(() => fleet.until('acted', 0, end))));
      await (leader = standby).caughtUp();
    }
    return figure('s', ...seconds);
  }

  try {
    await leader.caughtUp();
    const none = peak();
    await grow(0, few);
    await restarts(1);
    const small = await restarts(RUNS);
    yield { work: `${count(few)} clusters: peak memory after a restart`, result: figure('MB', ...small.peaks) };
    const smallAtRest = await rest(few);
    yield { work: `${count(few)} clusters: share of one core at rest`, result: figure('%', smallAtRest.share) };

    progress(`Adding ${count(strangers)} each of unrelated Secrets, ConfigMaps and pods`);
    const [rested, unrelated] = [peak(), `${count(strangers)} each of unrelated Secrets, ConfigMaps and pods`];
    const growthFrom = (before: number) => (megabytes: number) => 100 * (megabytes / before - 1);
    await addStrangers(fleet, strangers);
    yield {
      work: `${unrelated}: growth of peak memory, as they arrive`,
      result: figure('%', growthFrom(rested)(peak())),
      target: 10,
    };
    yield {
      work: `${unrelated}: growth of peak memory, after a restart`,
      result: figure('%', ...(await restarts(RUNS)).peaks.map(growthFrom(median(small.peaks)))),
      target: 10,
    };

    const many = `${count(size)} clusters`;
    yield { work: `${many}: peak memory while they form`, result: figure('MB', await grow(few, size)), target: 300 };
    const [first, large] = [await restarts(1), await restarts(1)];
    const peaks = [...first.peaks, ...large.peaks];
    const each = (median(small.peaks) - none) / few;
    const marginal = peaks.map((megabytes) => (megabytes - median(small.peaks)) / (size - few) / each);
    yield { work: `${many}: peak memory after a restart`, result: figure('MB', ...peaks), target: 300 };
    yield {
      work: `${many}: memory for each, against each of the first ${few}`,
      result: figure('×', ...marginal),
      target: 1,
    };
    yield { work: `${many}: from a restart until all have been reconciled`, result: figure('s', ...large.seconds) };
    yield { work: `${many}: writes after a restart, Jobs included`, result: figure('', ...large.writes), target: 0 };

    const { share, writes } = await rest(size);
    yield { work: `${many}: writes at rest`, result: figure('', writes), target: 0 };
    yield { work: `${many}: share of one core at rest`, result: figure('%', share), target: 3 };
    yield {
      work: `${many}: CPU at rest for each, against each of the first ${few}`,
      result: figure('×', share / size / (smallAtRest.share / few)),
      target: 1,
    };
    yield { work: `Leader stopped: the next acts (${many})`, result: await takeOver('SIGTERM', 2), target: 3 };
    yield {
      work: `Leader killed: the next acts (${many})`,
      result: await takeOver('SIGKILL', 1),
      target: leaseSeconds + 3,
    };

    progress('Editing them one by one, then at once');
    const { perSecond, burst } = jobs;
    const latencies = [];
    for (const number of range(1, 1 + size / 5)) {
      const edit = () => fleet.edit(number, EDITS[number % EDITS.length]);
      const [seconds] = await Promise.all([
        secondsOf(() => fleet.until('acted', number, edit)),
        sleep(1500 / perSecond),
      ]);
      latencies.push(seconds);
    }
    yield { work: `${many}: edit to first action`, result: figure('s', ...latencies) };
    yield {
      work: `${many}: edit to first action, 99th percentile`,
      result: figure('s', percentile(latencies, 99)),
      target: 1,
    };

    const editedAt = Date.now();
    const edited = range(size - size / 5, size);
    await Promise.all(edited.map((number) => fleet.until('ready', number, () => fleet.edit(number, settings(1)))));
    const starts = fleet.writesSince(editedAt).filter(({ verb, resource }) => verb === 'create' && resource === 'jobs');
    if (starts.length < edited.length) throw new Error(`The audit log has only ${starts.length} of the Jobs.`);
    const busiest = Math.max(
      ...starts.map((first) => starts.filter(({ at }) => at >= first.at && at < first.at + 10_000).length),
    );
    yield {
      work: `${many}: most Jobs in 10 s after ${edited.length} edits at once`,
      result: figure('', busiest),
      target: burst + 10 * perSecond,
    };
    yield {
      work: `${many}: peak memory of a standby that has led through the edits`,
      result: figure('MB', peak()),
      target: 300,
    };
  } finally {
    await fleet.stop();
  }
}
