import { cpSync, mkdtempDisposableSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import { objectsIn } from '../../deploy/packaging/manifests.ts';
import { CHECK_NAMES } from '../../shared/api/cluster/checks.ts';
import { SOME_WRITES_BLOCKED } from '../../shared/checks/restrictions.ts';
import { template } from '../harness/helm.ts';
import { kubernetesProgram, PROJECT, run } from '../harness/process.ts';
import { alertRules } from '../harness/prometheus.ts';
import { blocksOf } from '../unit/docs/pages.ts';
import { type Sample, type Term, testRules } from './alerts/promtool.ts';

const DAY = 86_400;

/** The samples of one cluster in the namespace `team`. `holds` has the reason of each condition that is true. */
function cluster(name, { health = 'green', phase = 'Running', holds = {}, gauges = {} } = {}): Sample[] {
  const own = { namespace: 'team', opensearch_cluster: name };
  const conditions = Object.entries({ Ready: undefined, Stalled: undefined, ...holds });
  return [
    ...['green', 'yellow', 'red', 'unknown'].map((one) => ['health', { health: one }, Number(one === health)]),
    ['phase', { phase }, 1],
    ...conditions.flatMap(([condition, reason]) => [
      ['condition', { condition }, Number(!!reason)],
      ['condition_reason', { condition, reason: reason ?? 'NoObstacle' }, Number(!!reason)],
    ]),
    ...Object.entries({ backup_scheduled: 0, data_nodes: 3, ...gauges }).map(([gauge, value]) => [gauge, {}, value]),
  ].map(([gauge, labels, value]) => [`cluster_${gauge}`, { ...own, ...labels }, value]);
}

const resources = (name, kind, condition, reason, count): Sample => [
  'resource_conditions',
  { namespace: 'team', opensearch_cluster: name, kind, condition, reason },
  count,
];

const fullDisk = (name = 'logs') => cluster(name, { holds: { DiskPressure: 'DiskPressure' } });
const oneLeader = (reports): Term[] => [{ pod: 'a', from: 0, reports }];

/** Nobody leads for two minutes, and the next leader takes another to fill its caches. */
const killedAt = (minute, reports, more = {}): Term[] => [
  { pod: 'a', from: 0, until: minute, reports, ...more },
  { pod: 'b', from: minute + 2, syncedAt: minute + 3, reports, ...more },
];

// The rules look 15 s back, so here they see each scrape a minute later.
describe('the alerts, under promtool', () => {
  it('fire for a standby that lags', () => {
    const reports = () => cluster('logs', { holds: { Ready: 'Running', StandbyLagging: 'StandbyLagging' } });
    return testRules(oneLeader(reports), { firing: { 4: [], 7: ['OpenSearchStandbyLagging team/logs'] } });
  });

  it('stay silent for ordinary and hibernated clusters, and for a request that has failed', () => {
    const gauges = { backup_scheduled: 1, backup_age_seconds: DAY, certificate_expiry_timestamp_seconds: 90 * DAY };
    const reports = () => [
      ...cluster('logs', { gauges, holds: { Ready: 'Running', MmapDisabled: 'MmapDisabled' } }),
      ...cluster('single', { health: 'yellow', gauges: { data_nodes: 1 } }),
      ...cluster('asleep', {
        health: 'unknown',
        phase: 'Hibernated',
        gauges: { ...gauges, backup_age_seconds: 9 * DAY },
      }),
      ...['Stalled', 'Failed'].map((type) => resources('logs', 'OpenSearchRestore', type, 'IndexExists', 1)),
    ];
    return testRules(killedAt(20, reports), { firing: { 22: [], 70: [] } });
  });

  it('fire for the finding of each standing check', () => {
    const names = CHECK_NAMES.map((check) => [check, check.toLowerCase()]);
    const reports = () => names.flatMap(([check, name]) => cluster(name, { holds: { [check]: check } }));
    const readOnly = 'OpenSearchClusterReadOnly team/writesblocked';
    const firing = {
      1: ['OpenSearchCaChanging team/cachanging'],
      5: ['OpenSearchCaChanging team/cachanging'],
      6: names
        .filter(([check]) => /^(WritesBlocked|DiskPressure|RequestsRejected|BreakersTripped|CaChanging)$/.test(check))
        .map(([check, name]) => `OpenSearch${check} team/${name}`)
        .concat(readOnly),
      61: names.map(([check, name]) => `OpenSearch${check} team/${name}`).concat(readOnly),
    };
    return testRules(oneLeader(reports), { firing });
  });

  it('fire on time for each other problem, although the leader is killed while they are pending', () => {
    const reports = (): Sample[] => [
      ...['red', 'yellow', 'unknown'].flatMap((health) => cluster(health, { health })),
      ...cluster('stalled', { holds: { Stalled: 'CrashLoop' } }),
      ...cluster('expiring', { gauges: { certificate_expiry_timestamp_seconds: 6 * DAY } }),
      ...cluster('old', { gauges: { backup_scheduled: 1, backup_age_seconds: 3 * DAY } }),
      resources('old', 'OpensearchUser', 'Stalled', 'SecretMissing', 2),
      ['part_running', { part: 'service.backups' }, 0],
    ];
    const due = {
      6: ['OpenSearchClusterRed team/red'],
      11: ['OpenSearchOperatorPartNotRunning'],
      16: [
        'OpenSearchClusterHealthUnknown team/unknown',
        'OpenSearchClusterStalled team/stalled',
        'OpenSearchBackupOld team/old',
      ],
      31: ['OpenSearchResourcesStalled team/old'],
      61: ['OpenSearchClusterYellow team/yellow', 'OpenSearchCertificateExpiring team/expiring'],
    };
    const by = (minute) => Object.entries(due).flatMap(([at, alerts]) => (Number(at) <= minute ? alerts : []));
    const minutes = Object.keys(due).flatMap((at) => [Number(at) - 1, Number(at)]);
    return testRules(killedAt(2, reports), { firing: Object.fromEntries(minutes.map((at) => [at, by(at)])) });
  });

  it('fire for a missing backup after 26 hours, although the leader changed after 20', () => {
    const reports = () => cluster('logs', { gauges: { backup_scheduled: 1 } });
    const firing = { [26 * 60]: [], [26 * 60 + 4]: ['OpenSearchBackupMissing team/logs'] };
    return testRules(killedAt(20 * 60, reports), { firing, every: 4 });
  });

  it('fire for a slow queue and for failing Jobs', () => {
    const bucket = (le, value): Sample => ['queue_latency_seconds_bucket', { controller: 'clusters', le }, value];
    const reports = (minute) => [
      ...[bucket('10', 0), bucket('60', minute), bucket('+Inf', minute)],
      ['jobs_total', { operation: 'drain', outcome: 'failed' }, minute],
    ];
    return testRules(killedAt(10, reports), { firing: { 18: ['OpenSearchOperatorSlow', 'OpenSearchJobsFailing'] } });
  });

  it('keep firing, once, through a gap between two leaders and through an overlap', () => {
    const terms = killedAt(10, () => fullDisk());
    terms[1].until = 17;
    terms.push({ pod: 'c', from: 15, reports: () => fullDisk() });
    const minutes = [9, 10, 11, 12, 13, 14, 15, 16, 17, 18];
    const firing = Object.fromEntries(minutes.map((minute) => [minute, ['OpenSearchDiskPressure team/logs']]));
    return testRules(terms, { firing });
  });

  it("survive the change of one installation's leader while another installation reports", () => {
    const other = { pod: 'x', from: 0, namespace: 'other', reports: () => cluster('fine') };
    return testRules([...killedAt(2, () => fullDisk()), other], {
      firing: { 6: ['OpenSearchDiskPressure team/logs'] },
    });
  });

  it('are critical only for a block that is not on one index, and the warning lasts when such a block follows', () => {
    const reports = (minute) =>
      cluster('logs', { holds: { WritesBlocked: minute < 8 ? SOME_WRITES_BLOCKED : 'WritesBlocked' } });
    const [some, all] = ['OpenSearchWritesBlocked team/logs', 'OpenSearchClusterReadOnly team/logs'];
    return testRules(killedAt(10, reports), { firing: { 7: [some], 9: [some], 13: [some], 14: [some, all] } });
  });

  it('do not begin again when the check of a certificate joins its expiry date', () => {
    const gauges = { certificate_expiry_timestamp_seconds: 6 * DAY };
    const reports = (minute) =>
      cluster('logs', { gauges, holds: minute < 30 ? {} : { CertificateExpiring: 'CertificateExpiring' } });
    return testRules(oneLeader(reports), { firing: { 64: ['OpenSearchCertificateExpiring team/logs'] }, every: 4 });
  });

  it('do not begin again when the reason changes, and quote the present one', () => {
    const reports = (minute) => cluster('logs', { holds: { Stalled: minute < 10 ? 'Unschedulable' : 'CrashLoop' } });
    const alert = {
      exp_labels: { namespace: 'team', opensearch_cluster: 'logs', severity: 'warning' },
      exp_annotations: {
        summary: 'team/logs needs a person. Its Stalled condition says why.',
        reason: 'CrashLoop',
        runbook_url: 'docs/troubleshooting.md#opensearchclusterstalled',
      },
    };
    return testRules(oneLeader(reports), {
      firing: { 16: ['OpenSearchClusterStalled team/logs'] },
      details: [{ eval_time: '16m', alertname: 'OpenSearchClusterStalled', exp_alerts: [alert] }],
    });
  });

  it('end at once when a finding ends or a cluster is deleted, and do not return with a change of leader', () => {
    const reports = (minute) => (minute < 8 ? [...fullDisk('fixed'), ...fullDisk('deleted')] : cluster('fixed'));
    const both = ['OpenSearchDiskPressure team/fixed', 'OpenSearchDiskPressure team/deleted'];
    return testRules(killedAt(10, reports), { firing: { 8: both, 9: [], 12: [], 16: [] } });
  });

  it('end for the last cluster, if it was deleted while nobody led', () => {
    const terms = killedAt(8, (minute) => (minute < 8 ? fullDisk() : []));
    return testRules(terms, { firing: { 11: ['OpenSearchDiskPressure team/logs'], 12: [] } });
  });

  it('give way to OpenSearchOperatorDown if no leader follows', () => {
    const [disk, down] = ['OpenSearchDiskPressure team/logs', 'OpenSearchOperatorDown'];
    const terms = [{ pod: 'a', from: 0, until: 10, reports: () => fullDisk() }];
    return testRules(terms, { firing: { 14: [disk], 15: [disk, down], 23: [disk, down], 26: [down] } });
  });
});

describe("the alerts' links lead to the user's copy of the manual", () => {
  const page = 'https://git.example.com/search/operator/blob/main/docs/troubleshooting.md';

  function expectLinks(objects) {
    const { spec } = objects.find(({ kind }) => kind === 'PrometheusRule');
    expect(alertRules(spec.groups).map(({ annotations }) => annotations.runbook_url)).to.eql(
      alertRules().map(({ alert }) => `${page}#${alert.toLowerCase()}`),
    );
  }

  it("with the manual's kustomization", async () => {
    using copy = mkdtempDisposableSync(join(tmpdir(), 'runbook-'));
    cpSync(join(PROJECT, 'deploy/components'), join(copy.path, 'components'), { recursive: true });
    const { text } = blocksOf('docs/metrics.md').find((block) => block.text.includes('runbook_url'));
    writeFileSync(join(copy.path, 'kustomization.yaml'), text);
    expectLinks(objectsIn(await run(kubernetesProgram('kubectl'), ['kustomize', copy.path])));
  });

  it("with the chart's value", async () =>
    expectLinks(await template({ monitoring: { enabled: true, runbookUrl: page } })));
});
