/** The monitoring component's files, and a real Prometheus that is set up from them as the Prometheus Operator would. */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { mapKeys, snakeCase } from 'es-toolkit';
import { parse, parseAllDocuments, stringify } from 'yaml';
import { freePorts } from './api-server.ts';
import { PROJECT } from './process.ts';
import { eventually } from './wait.ts';

const read = (file: string) => readFileSync(join(PROJECT, 'deploy/components/monitoring', file), 'utf8');

export const ruleGroups = () => parse(read('alerts.yaml')).spec.groups;
export const alertRules = (groups = ruleGroups()) => groups.flatMap(({ rules }) => rules).filter(({ alert }) => alert);
export const dashboardPanels = () => JSON.parse(read('dashboard.json')).panels;

export const prometheusProgram = (name: 'prometheus' | 'promtool') =>
  execFileSync(join(PROJECT, 'test/bin/prometheus-program'), [name], { encoding: 'utf8' }).trim();

/** Scrapes and evaluates every 2 s. The job `overridden` is the ServiceMonitor under `overrideHonorLabels`. */
export async function startPrometheus(groups: object[]) {
  const [service, monitor] = parseAllDocuments(read('service-monitor.yaml')).map((document) => document.toJS());
  const [{ honorLabels, metricRelabelings }] = monitor.spec.endpoints;
  const folder = mkdtempSync(join(tmpdir(), 'prometheus-'));
  const write = (file: string, value: object) => {
    writeFileSync(join(folder, 'next'), stringify(value));
    renameSync(join(folder, 'next'), join(folder, file));
  };
  const job = (job_name: string, honor_labels: boolean) => ({
    job_name,
    honor_labels,
    file_sd_configs: [{ files: ['targets.yaml'] }],
    metric_relabel_configs: metricRelabelings.map((step) => mapKeys(step, (_, key) => snakeCase(String(key)))),
  });
  write('rules.yaml', { groups });
  write('config.yaml', {
    global: { scrape_interval: '2s', evaluation_interval: '2s' },
    rule_files: ['rules.yaml'],
    scrape_configs: [job(service.metadata.name, honorLabels), job('overridden', false)],
  });
  const address = `127.0.0.1:${(await freePorts(1))[0]}`;
  const flags = ['--config.file=config.yaml', '--storage.tsdb.path=data', `--web.listen-address=${address}`];
  const child = spawn(prometheusProgram('prometheus'), [...flags, '--log.level=warn'], {
    cwd: folder,
    stdio: ['ignore', 'inherit', 'inherit'],
  });
  const exited = once(child, 'exit');
  process.once('exit', () => child.kill('SIGKILL'));

  async function get(path: string, query = {}) {
    const url = `http://${address}/api/v1/${path}?${new URLSearchParams(query)}`;
    const { status, error, data } = await (await fetch(url, { signal: AbortSignal.timeout(20_000) })).json();
    if (status !== 'success') throw new Error(`${JSON.stringify(query)}: ${error}`);
    return data;
  }
  await eventually('Prometheus', () => get('rules'), { seconds: 30 });

  return {
    get,
    query: async (query: string) => (await get('query', { query })).result,
    /** Scrapes those of the pods that the Service selects, with the labels that a ServiceMonitor gives its targets. */
    scrape(pods) {
      const { selector, ports } = service.spec;
      const targets = pods
        .filter(({ metadata }) => Object.entries(selector).every(([key, value]) => metadata.labels[key] === value))
        .filter(({ status }) => status.podIP)
        .map(({ metadata: { namespace, name }, status }) => ({
          targets: [`${status.podIP}:${ports[0].port}`],
          labels: { namespace, pod: name, service: service.metadata.name, endpoint: ports[0].name },
        }));
      write('targets.yaml', targets);
    },
    async stop() {
      child.kill('SIGKILL');
      await exited;
      rmSync(folder, { recursive: true });
    },
  };
}
