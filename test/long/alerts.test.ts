import { expect } from 'chai';
import { sortBy } from 'es-toolkit';
import { VERSION } from '../../shared/version.ts';
import { cleanUpClusters, givenCluster } from '../harness/given.ts';
import { get, isPodReady, kubectl } from '../harness/kubernetes.ts';
import { apiAt } from '../harness/manager-api.ts';
import { declare } from '../harness/objects.ts';
import { controllerPods, OPERATOR_NAMESPACE } from '../harness/operator.ts';
import { plugin } from '../harness/plugin.ts';
import { alertRules, dashboardPanels, ruleGroups, startPrometheus } from '../harness/prometheus.ts';
import { killContainers, needsSandbox } from '../harness/sandbox-powers.ts';
import { eventually, throughout } from '../harness/wait.ts';

const FIRING = 'OpenSearchDiskPressure';
const PENDING = ['OpenSearchBackupMissing', 'OpenSearchResourcesStalled'];

/** The cluster has no security and no backup. */
const EMPTY_PANELS = ['Certificates: least time left', 'Oldest good backups', 'Oldest verified backups'];

describe('alerts in a real Prometheus', () => {
  cleanUpClusters();
  let cluster, prometheus;

  const alerts = async () =>
    sortBy(
      (await prometheus.get('alerts')).alerts
        .filter(({ labels }) => labels.namespace === cluster.namespace)
        .filter(({ labels }) => [FIRING, ...PENDING].includes(labels.alertname))
        .map(({ labels, state, activeAt, annotations }) => ({ ...labels, ...annotations, state, activeAt })),
      ['alertname'],
    );
  const leadingPod = async () => (await prometheus.query('opensearch_operator_leader == 1'))[0].metric.pod;

  before(async function () {
    needsSandbox(this);
    // The rules are as shipped, but for one wait of five minutes.
    const groups = ruleGroups();
    alertRules(groups).find(({ alert }) => alert === FIRING).for = '4s';
    prometheus = await startPrometheus(groups);
    prometheus.scrape(await controllerPods());
    const schedule = `0 ${(new Date().getUTCHours() + 12) % 24} * * *`;
    cluster = await givenCluster({
      secure: false,
      spec: { backup: { repository: 'elsewhere', schedule } },
      objects: [declare('Role', 'reader', { opensearchCluster: { name: 'search' } })],
    });
    // No disk has a petabyte free.
    const transient = Object.fromEntries(
      Object.entries({ low: '1pb', high: '1pb', flood_stage: '1mb' }).map(([mark, free]) => [
        `cluster.routing.allocation.disk.watermark.${mark}`,
        free,
      ]),
    );
    await eventually('the client Service', () => cluster.call('PUT', '/_cluster/settings', { transient }));
  });
  afterEach(async function () {
    if (this.currentTest.state === 'failed') console.log(JSON.stringify(await prometheus.get('alerts')));
  });
  after(() => prometheus?.stop());

  it("fire for a full disk, under the cluster's namespace", async () => {
    const isFiring = ({ state }) => state === 'firing';
    const firing = await eventually('the alert', async () => (await alerts()).find(isFiring), { seconds: 120 });
    expect(firing).to.include({
      alertname: FIRING,
      opensearch_cluster: 'search',
      severity: 'critical',
      runbook_url: 'docs/troubleshooting.md#opensearchdiskpressure',
    });
    expect(firing.summary).to.include(`${cluster.namespace}/search`);
    const series = `opensearch_operator_cluster_condition_reason{namespace="${cluster.namespace}",reason="DiskPressure"}`;
    const jobs = (await prometheus.query(series)).map(({ metric }) => metric.job);
    expect(jobs).to.have.members(['opensearch-operator-metrics', 'overridden']);
  });

  it('agree with the plugin', async () => {
    const [all, one] = await Promise.all([plugin(['status', '-A']), plugin(['status', '-n', cluster.namespace])]);
    if (process.env.E2E_TRACE) console.log(all.stdout, one.stdout, (await plugin(['operator'])).stdout);
    expect(all.stdout).to.match(
      new RegExp(`${cluster.namespace} +search .* none +(WritesBlocked|DiskPressure).* more`),
    );
    expect(one.stdout)
      .to.match(/Warning: +DiskPressure: .*search-nodes-0.*diskSize/)
      .and.match(/OpensearchRole\/reader +SecurityDisabled/);
  });

  it('come with a dashboard whose queries all have an answer', async () => {
    const { data } = await get(OPERATOR_NAMESPACE, 'configmaps', 'opensearch-operator-api-ca');
    const api = apiAt({ host: `opensearch-operator-api.${OPERATOR_NAMESPACE}.svc`, port: 443, ca: data['ca.crt'] });
    await eventually(
      'an answer to each query',
      async () => {
        await api('GET', '/openapi.json');
        for (const { title, targets } of dashboardPanels()) {
          for (const { expr } of targets) {
            // The cluster is ready by now, so the query looks back as the panel does.
            const answer = await prometheus.query(`last_over_time((${expr})[10m:2s])`);
            if (!EMPTY_PANELS.includes(title)) expect(answer, title).not.to.be.empty;
          }
        }
        return true;
      },
      { seconds: 20, everyMs: 2000 },
    );
    const [{ expr }] = dashboardPanels().find(({ title }) => title === 'Findings').targets;
    expect((await prometheus.query(expr)).map(({ metric }) => metric)).to.deep.include({
      namespace: cluster.namespace,
      opensearch_cluster: 'search',
      condition: 'DiskPressure',
      reason: 'DiskPressure',
    });
  });

  it('neither end, begin again nor double when the leader is killed', async () => {
    const before = await alerts();
    expect(before.map(({ alertname }) => alertname)).to.have.members([FIRING, ...PENDING]);
    const pod = await leadingPod();
    expect(await killContainers(await get(OPERATOR_NAMESPACE, 'pods', pod))).to.equal(1);
    await kubectl(['delete', 'pod', pod, '-n', OPERATOR_NAMESPACE, '--grace-period=1', '--wait=false']);
    const isReported = async () =>
      (await prometheus.query(`opensearch_operator_cluster_phase{namespace="${cluster.namespace}"}`)).length > 0;
    await eventually('the metrics to vanish', async () => !(await isReported()), { seconds: 20 });
    const vanishedAt = Date.now();
    await eventually('the next leader', async () => (prometheus.scrape(await controllerPods()), isReported()));
    console.log(`      No replica reported the cluster for ${Math.round((Date.now() - vanishedAt) / 1000)} s.`);
    // The rules look 15 s back.
    await throughout(20, async () => expect(await alerts()).to.eql(before));
    expect(await leadingPod()).not.to.equal(pod);
    await eventually('both replicas', async () => (await controllerPods()).filter(isPodReady).length === 2);
  });

  it('come from the leader that the plugin shows', async () => {
    const { leader, parts } = JSON.parse((await plugin(['operator', '-o', 'json'])).stdout);
    expect(leader).to.include({ pod: await leadingPod(), version: VERSION, expired: false });
    expect(parts.map(({ name }) => name)).to.include.members(['controller.objects', 'service.backups', 'api']);
    for (const { name, reportedAt } of parts) expect(Date.parse(reportedAt), name).to.be.above(Date.now() - 90_000);
  });

  it('end when the cluster is deleted', async () => {
    await cluster.kubectl(['delete', 'opensearchcluster', 'search', '--wait=false']);
    const haveEnded = async () => (await alerts()).every(({ opensearch_cluster: name }) => name !== 'search');
    await eventually('the alerts to end', haveEnded, { seconds: 40 });
    const { groups } = await prometheus.get('rules');
    expect(groups.flatMap(({ rules }) => rules).filter(({ health }) => health !== 'ok')).to.eql([]);
  });
});
