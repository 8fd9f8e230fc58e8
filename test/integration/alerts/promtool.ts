/** Writes the input of `promtool test rules` from a story of leaders and what they report, and runs it. */
import { mkdtempDisposableSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { range } from 'es-toolkit';
import { run } from '../../harness/process.ts';
import { prometheusProgram, ruleGroups } from '../../harness/prometheus.ts';

type Labels = Record<string, string>;
export type Sample = [name: string, labels: Labels, value: number];

/** A replica that leads from one minute until before another. Its caches are filled at `syncedAt`. */
export interface Term {
  pod: string;
  from: number;
  until?: number;
  syncedAt?: number;
  namespace?: string;
  reports: (minute: number) => Sample[];
}

const selector = (labels: Labels) =>
  `{${Object.entries(labels).map(([label, value]) => `${label}=${JSON.stringify(value)}`)}}`;

function seriesOf(terms: Term[], minutes: number[]) {
  const series = new Map<string, (number | undefined)[]>();
  for (const { pod, from, until = Infinity, syncedAt = from, namespace = 'opensearch-operator', reports } of terms) {
    for (const [position, minute] of minutes.entries()) {
      if (minute < from || minute >= until) continue;
      const synced = minute >= syncedAt;
      const own: Sample[] = [
        ['leader', {}, 1],
        ['part_running', { part: 'controller.clusters' }, Number(synced)],
      ];
      for (const [name, labels, value] of [...own, ...(synced ? reports(minute) : [])]) {
        const key = `opensearch_operator_${name}${selector({ namespace, pod, ...labels })}`;
        series.set(key, Object.assign(series.get(key) ?? [], { [position]: value }));
      }
    }
  }
  // Prometheus marks a series as stale at the first scrape that lacks it.
  return [...series].map(([series, values]) => ({
    series,
    values: minutes.map((_, at) => values[at] ?? (values[at - 1] === undefined ? '_' : 'stale')).join(' '),
  }));
}

interface Expected {
  /** By minute, every alert that fires, as its name or as `name namespace/cluster`. */
  firing: Record<number, string[]>;
  /** Tests of labels and annotations, as promtool takes them. */
  details?: object[];
  /** The minutes between two scrapes, and between two evaluations. */
  every?: number;
}

function firingAt(minute: string, alerts: string[]) {
  const samples = alerts.map((alert) => {
    const [alertname, namespace, opensearch_cluster] = alert.split(/[ /]/);
    return { labels: selector({ alertname, ...(namespace && { namespace, opensearch_cluster }) }), value: 1 };
  });
  // A duplicate would make a count of two.
  const expr = 'count by (alertname, namespace, opensearch_cluster) (ALERTS{alertstate="firing"})';
  return { expr, eval_time: `${minute}m`, exp_samples: samples };
}

/** Rejects with promtool's account of each difference. */
export async function testRules(terms: Term[], { firing, details = [], every = 1 }: Expected) {
  using folder = mkdtempDisposableSync(join(tmpdir(), 'promtool-'));
  const interval = `${every}m`;
  const minutes = range(0, Math.max(...Object.keys(firing).map(Number)) + 1, every);
  const test = {
    interval,
    input_series: seriesOf(terms, minutes),
    promql_expr_test: Object.entries(firing).map(([minute, alerts]) => firingAt(minute, alerts)),
    alert_rule_test: details,
  };
  const [rules, tests] = ['rules.json', 'tests.json'].map((file) => join(folder.path, file));
  writeFileSync(rules, JSON.stringify({ groups: ruleGroups() }));
  writeFileSync(tests, JSON.stringify({ rule_files: [rules], evaluation_interval: interval, tests: [test] }));
  await run(prometheusProgram('promtool'), ['test', 'rules', tests]);
}
