/** Everything needed to understand a failure, so that it need not be run again. */
import { stringify } from 'yaml';
import { labels } from '../../shared/names.ts';
import type { Cluster } from './cluster.ts';
import { isPodReady, kubectl } from './kubernetes.ts';
import { controllerPods, OPERATOR_NAMESPACE } from './operator.ts';

const lastLines = (text: string, count: number) =>
  text
    .trim()
    .split('\n')
    .slice(-count)
    .map((line) => line.slice(0, 500))
    .join('\n');

async function section(title: string, content: () => Promise<string>) {
  console.log(`--- ${title}\n${(await content().catch((error) => `(${error.message.trim()})`)).trim()}`);
}

export async function diagnose(cluster: Cluster) {
  console.log(`\n===== ${cluster.namespace}/${cluster.name} at ${new Date().toISOString()}`);
  await section('status', async () => {
    const { metadata, status } = await cluster.resource();
    return stringify({ generation: metadata.generation, ...status }, { lineWidth: 0 });
  });
  await section('objects', () => cluster.kubectl(['get', 'pods,jobs,statefulsets,persistentvolumeclaims']));
  await section('events', async () => {
    const events = await cluster.kubectl(['get', 'events', '--sort-by=.lastTimestamp', '--no-headers']);
    return lastLines(events.replace(/^.* (Pulled|Created|Started|Scheduled) .*\n/gm, '').replace(/ {2,}/g, '  '), 20);
  });

  const jobs = await cluster.jobs().catch(() => []);
  const observers = jobs.filter((job) => job.metadata.labels[labels.operation] === 'observe');
  for (const { metadata } of [...observers.slice(-1), ...jobs.filter((job) => !observers.includes(job)).slice(-3)]) {
    await section(`job/${metadata.name}`, () =>
      cluster.kubectl(['logs', `job/${metadata.name}`, '--tail=20', '--pod-running-timeout=1s']),
    );
  }

  const pods = await cluster.pods().catch(() => []);
  const unready = pods.filter((pod) => !isPodReady(pod));
  for (const { metadata } of unready.length > 0 ? unready.slice(0, 2) : pods.slice(0, 1)) {
    await section(`pod/${metadata.name}`, async () => {
      const log = await cluster.kubectl(['logs', metadata.name, '--all-containers', '--ignore-errors', '--tail=400']);
      return lastLines(log.replace(/^\s+(at |\.\.\. \d+ more).*\n/gm, ''), 25);
    });
  }

  for (const { metadata } of await controllerPods().catch(() => [])) {
    await section(`controller ${metadata.name}`, async () => {
      const log = await kubectl(['logs', metadata.name, '-n', OPERATOR_NAMESPACE, '--tail=1000']);
      const own = log.split('\n').filter((line) => line.includes(cluster.namespace));
      return lastLines([...new Set([...own.slice(-25), ...lastLines(log, 10).split('\n')])].join('\n'), 35);
    });
  }
}
