import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { keyBy, range } from 'es-toolkit';
import { countEndedJobs } from '../../../controller/jobs/metrics.ts';
import { measureLeader } from '../../../controller/manager/metrics.ts';
import { queueMeter, registry } from '../../../controller/runtime/metrics.ts';
import { createQueue } from '../../../controller/runtime/queue.ts';
import { CHECK_NAMES } from '../../../shared/api/cluster/checks.ts';
import { definitions } from '../../../shared/api/crd/files.ts';
import { samplesOf } from '../../harness/manager-api.ts';
import { alertRules, dashboardPanels, ruleGroups } from '../../harness/prometheus.ts';
import { read } from '../docs/pages.ts';

const scrape = async () => samplesOf(await registry.metrics());
const ours = () => registry.getMetricsAsArray().filter(({ name }) => name.startsWith('opensearch_operator_'));

const holds = (type, reason = type, status = 'True') => ({ type, status, reason });
const resource = (name, conditions, cluster?) => ({
  metadata: { namespace: 'team', name },
  spec: { opensearchCluster: { name: cluster }, nodePools: [] },
  status: { conditions },
});

/** `byPlural` has the resources of each kind that is cached. */
function cacheOf(byPlural) {
  const named = keyBy(byPlural.opensearchclusters, ({ metadata }) => metadata.name);
  return {
    has: ({ plural }) => plural in byPlural,
    list: ({ plural }) => byPlural[plural],
    summarize: ({ plural }, summary) => summary(byPlural[plural]),
    get: (_, { name }) => named[name],
  };
}

const scrapeOf = (byPlural) => (measureLeader({ cache: cacheOf(byPlural), parts: [], leading: () => true }), scrape());

describe('metrics', () => {
  it('show how many resources wait, and for how long', async () => {
    const gate = Promise.withResolvers();
    const { signal } = new AbortController();
    const queue = createQueue({ concurrency: 1, signal, meter: queueMeter('toy'), work: () => gate.promise });
    for (const key of ['a', 'b', 'c', 'c']) queue.add(key);
    await sleep(60);
    expect(await scrape()).to.include({ 'queue_depth{controller="toy"}': 2 });
    gate.resolve();
    while ((await queue.drained()).length > 0);
    const samples = await scrape();
    expect(samples).to.include({
      'queue_depth{controller="toy"}': 0,
      'queue_latency_seconds_count{controller="toy"}': 3,
      'reconcile_duration_seconds_count{controller="toy",outcome="succeeded"}': 3,
    });
    expect(samples['queue_latency_seconds_sum{controller="toy"}']).to.be.above(0.1);
  });

  it('count each Job that leaves the record, by its outcome', async () => {
    const results = {
      done: { outcome: 'succeeded', output: {} },
      garbled: { outcome: 'succeeded', output: 'nonsense' },
      refused: { outcome: 'blocked' },
      killed: undefined,
      unwanted: { outcome: 'failed' },
      running: undefined,
    };
    const createdAt = new Date(0).toISOString();
    const recorded = Object.keys(results).map((name) => ({ name, operation: 'settings', createdAt }));
    recorded.find(({ name }) => name === 'unwanted').withdrawnAt = createdAt;
    const jobs = new Map(Object.entries(results).map(([name, result]) => [name, { configMap: { result } }]));
    countEndedJobs({ record: { jobs: recorded }, jobs, now: 3000 }, { jobs: [{ name: 'running' }] });
    const samples = await scrape();
    const count = (outcome) => samples[`jobs_total{operation="settings",outcome="${outcome}"}`];
    expect(['succeeded', 'blocked', 'failed', 'withdrawn'].map(count)).to.eql([1, 1, 2, 1]);
    expect(samples).to.include({ 'job_duration_seconds_sum{operation="settings"}': 15 });
  });

  it("give a standby's lag, and count its backup schedule only after its promotion", async () => {
    const standby = { since: new Date(0).toISOString(), takenAt: new Date(Date.now() - 600_000).toISOString() };
    async function gaugesOf(status) {
      const spec = { backup: { schedule: '0 2 * * *' }, nodePools: [] };
      const samples = await scrapeOf({ opensearchclusters: [{ ...resource('logs', []), spec, status }] });
      const of = (name) => samples[`cluster_${name}{namespace="team",opensearch_cluster="logs"}`];
      return [of('standby_lag_seconds') && Math.floor(of('standby_lag_seconds') / 60), of('backup_scheduled')];
    }
    expect(await gaugesOf({ standby })).to.eql([10, 0]);
    expect(await gaugesOf({ standby: { ...standby, promotedAt: standby.takenAt } })).to.eql([undefined, 1]);
  });

  it('give the age of backups, and nothing of a cluster once the Lease is lost', async () => {
    const hoursAgo = (hours) => new Date(Date.now() - hours * 3_600_000).toISOString();
    const cluster = {
      metadata: { namespace: 'team', name: 'logs' },
      spec: {
        backup: { schedule: '0 2 * * *' },
        nodePools: [
          { roles: ['data'], replicas: 1 },
          { roles: ['cluster_manager'], replicas: 3 },
        ],
      },
      status: { health: 'yellow', backup: { lastGoodAt: hoursAgo(1), lastVerifiedAt: hoursAgo(2) } },
    };
    let leads = true;
    measureLeader({ cache: cacheOf({ opensearchclusters: [cluster] }), parts: [], leading: () => leads });
    const samples = await scrape();
    const of = (name, more = '') => samples[`cluster_${name}{namespace="team",opensearch_cluster="logs"${more}}`];
    expect(of('backup_age_seconds')).to.be.closeTo(3600, 60);
    expect(of('verified_backup_age_seconds')).to.be.closeTo(7200, 60);
    expect([of('backup_scheduled'), of('health', ',health="yellow"'), of('health', ',health="red"')]).to.eql([1, 1, 0]);
    expect(of('data_nodes')).to.equal(1);
    leads = false;
    expect(Object.keys(await scrape()).filter((key) => key.startsWith('cluster_'))).to.eql([]);
    expect(await scrape()).to.include({ leader: 0 });
  });

  it('give every condition of a cluster, and its reason in a series of its own', async () => {
    const conditions = [
      holds('Ready', 'Running'),
      holds('DiskPressure'),
      holds('DashboardsReady', 'Starting', 'False'),
    ];
    const own = 'namespace="team",opensearch_cluster="logs"';
    expect(await scrapeOf({ opensearchclusters: [resource('logs', conditions)] })).to.include({
      [`cluster_condition{${own},condition="Ready"}`]: 1,
      [`cluster_condition{${own},condition="Stalled"}`]: 0,
      [`cluster_condition{${own},condition="DiskPressure"}`]: 1,
      [`cluster_condition_reason{${own},condition="Ready",reason="Running"}`]: 1,
      [`cluster_condition_reason{${own},condition="DashboardsReady",reason="Starting"}`]: 0,
    });
  });

  it('count the conditions of every other kind, and make no label of a name that is not a cluster', async () => {
    const stalled = (reason) => [holds('Ready', reason, 'False'), holds('Stalled', reason)];
    const some = ['logs', 'logs', 'typo', 'another-typo'].map((cluster, number) =>
      resource(`r${number}`, stalled(cluster === 'logs' ? 'Refused' : 'ClusterNotFound'), cluster),
    );
    const kinds = definitions.slice(1).map(({ kind }) => kind);
    const others = Object.fromEntries(kinds.map(({ plural }) => [plural, some]));
    const samples = await scrapeOf({ ...others, opensearchclusters: [resource('logs', [])] });
    const series = (cluster, kind, reason) =>
      `resource_conditions{namespace="team",opensearch_cluster="${cluster}",kind="${kind}",condition="Stalled",reason="${reason}"}`;
    expect(Object.entries(samples).filter(([key]) => key.startsWith('resource_'))).to.have.deep.members(
      kinds.flatMap(({ kind }) => [
        [series('logs', kind, 'Refused'), 2],
        [series('', kind, 'ClusterNotFound'), 2],
      ]),
    );
  });

  it('have 17 series for each of 1,000 clusters, however many users it has', async () => {
    const ready = [holds('Ready', 'Running'), ...['Reconciling', 'Stalled'].map((type) => holds(type, 'No', 'False'))];
    const time = new Date().toISOString();
    const status = {
      conditions: ready,
      certificatesExpireAt: time,
      backup: { lastGoodAt: time, lastVerifiedAt: time },
    };
    const samples = await scrapeOf({
      opensearchclusters: range(1000).map((number) => ({ ...resource(`c${number}`, ready), status })),
      opensearchusers: range(20_000).map((number) => resource(`u${number}`, ready, `c${number % 1000}`)),
    });
    expect(Object.keys(samples).filter((key) => key.includes('opensearch_cluster='))).to.have.length(17_000);
  });

  describe('that the monitoring component and the manual speak of', () => {
    const alerts = alertRules();
    const recordings = ruleGroups().flatMap(({ rules }) => rules.filter(({ record }) => record));
    const targets = dashboardPanels().flatMap((panel) => panel.targets);

    /** Each name of a recording rule is replaced by that rule's query. */
    const expanded = (expression) =>
      expression.replace(/opensearch_\w+:\w+/g, (name) => recordings.find(({ record }) => record === name).expr);

    function expectToExist(query, legend = '') {
      const expression = expanded(query);
      const labels = [...expression.matchAll(/opensearch_operator_\w+/g)].flatMap(([used]) => {
        const metric = ours().find(({ name, type }) => used === (type === 'histogram' ? `${name}_bucket` : name));
        expect(metric, used).to.exist;
        // A ServiceMonitor adds the operator's namespace to a metric that has none.
        return [...metric.labelNames, 'le', 'namespace'];
      });
      expect(labels, expression).not.to.be.empty;
      const grouped = [...expression.matchAll(/\b(?:by|on) \((\w.*?)\)/g)].flatMap(([, list]) => list.split(', '));
      const matched = [...expression.matchAll(/(\w+)(?:=|!=|=~)"/g)].map(([, label]) => label);
      const shown = [...legend.matchAll(/{{ ?(?:\$labels\.)?(\w+)/g)].map(([, label]) => label);
      expect(labels, expression).to.include.members([...grouped, ...matched]);
      expect(grouped, legend).to.include.members(shown);
    }

    it('exist, with the labels that each alert uses', () => {
      expect(alerts).not.to.be.empty;
      for (const { expr, annotations } of alerts) expectToExist(expr, annotations.summary);
    });

    it('exist, with the labels that each panel uses', () => {
      expect(targets).not.to.be.empty;
      for (const { expr, legendFormat } of targets) expectToExist(expr, legendFormat);
    });

    it('have an alert for each standing check, and each alert links to its own entry in the troubleshooting page', () => {
      for (const check of CHECK_NAMES) expect(alerts.map(({ expr }) => expr).join()).to.include(`condition="${check}"`);
      const entries = read('docs/troubleshooting.md')
        .split(/^## /m)
        .find((part) => part.startsWith('Alerts\n'));
      const headings = [...entries.matchAll(/^### (.*)$/gm)].map(([, heading]) => heading);
      expect(headings).to.have.members(alerts.map(({ alert }) => alert));
      for (const { alert, annotations } of alerts)
        expect(annotations.runbook_url).to.equal(`docs/troubleshooting.md#${alert.toLowerCase()}`);
    });

    it('are all in the manual, as is each alert', () => {
      const names = [
        ...ours().map(({ name }) => name.replace('opensearch_operator_', '')),
        ...alerts.map(({ alert }) => alert),
      ];
      expect([...read('docs/metrics.md').matchAll(/^\| `(\w+)`/gm)].map(([, name]) => name)).to.have.members(names);
    });
  });
});
