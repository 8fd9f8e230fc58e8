import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import { VERSION } from '../../shared/version.ts';
import type { Meter } from './queue.ts';

export const registry = new Registry();

collectDefaultMetrics({ register: registry });

/** The options for one of the operator's metrics. No label may take values that a user can vary without bound. */
export const metricOptions = <Label extends string>(name: string, help: string, ...labelNames: Label[]) => ({
  name: `opensearch_operator_${name}`,
  help,
  labelNames,
  registers: [registry],
});

new Gauge(metricOptions('build_info', 'Always 1, with the version as a label.', 'version')).set(
  { version: VERSION },
  1,
);

const buckets = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60];

const depth = new Gauge(metricOptions('queue_depth', 'Resources that wait to be reconciled.', 'controller'));
const latency = new Histogram({
  ...metricOptions('queue_latency_seconds', 'How long a resource waited to be reconciled.', 'controller'),
  buckets,
});
const reconciles = new Histogram({
  ...metricOptions('reconcile_duration_seconds', 'How long one reconciliation took.', 'controller', 'outcome'),
  buckets,
});
const runs = new Counter(metricOptions('service_runs_total', 'Runs of each service.', 'service_name', 'outcome'));

export const apiRequests = new Counter(metricOptions('api_requests_total', 'Answers of the HTTP API.', 'code'));

export function queueMeter(controller: string): Meter {
  depth.set({ controller }, 0);
  return {
    depth: (keys) => depth.set({ controller }, keys),
    waited: (seconds) => latency.observe({ controller }, seconds),
    worked: (seconds, outcome) => reconciles.observe({ controller, outcome }, seconds),
  };
}

export async function countRun(service: string, run: () => Promise<void>) {
  // Both series start at zero, because Prometheus shows no increase for a series that first appears as one.
  for (const outcome of ['succeeded', 'failed']) runs.labels(service, outcome).inc(0);
  try {
    await run();
    runs.labels(service, 'succeeded').inc();
  } catch (error) {
    runs.labels(service, 'failed').inc();
    throw error;
  }
}
