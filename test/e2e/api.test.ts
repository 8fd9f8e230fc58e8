import { expect } from 'chai';
import { sum } from 'es-toolkit';
import { GROUP } from '../../shared/names.ts';
import { cleanUpClusters, givenCluster } from '../harness/given.ts';
import { get, isPodReady } from '../harness/kubernetes.ts';
import { apiAt, eventsOf, samplesOf } from '../harness/manager-api.ts';
import { send } from '../harness/opensearch.ts';
import { controllerPods, OPERATOR_NAMESPACE } from '../harness/operator.ts';

const rbac = (kind, fields) => ({
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind,
  metadata: { name: 'tenant' },
  ...fields,
});

const tenantAccount = [
  { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'tenant' } },
  rbac('Role', {
    rules: [
      { apiGroups: [GROUP], resources: ['opensearchoperations'], verbs: ['create', 'get', 'watch'] },
      { apiGroups: [''], resources: ['pods/log'], verbs: ['get'] },
    ],
  }),
  rbac('RoleBinding', {
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: 'tenant' },
    subjects: [{ kind: 'ServiceAccount', name: 'tenant' }],
  }),
];

/** One series, summed over the replicas. */
async function metric(series) {
  const scrape = async ({ status }) =>
    samplesOf((await send({ host: status.podIP, port: 8081 }, 'GET', '/metrics')).body);
  const all = await Promise.all((await controllerPods()).filter(isPodReady).map(scrape));
  return sum(all.map((samples) => samples[series] ?? 0));
}

describe('a tenant of the deployed HTTP API', () => {
  cleanUpClusters();
  const RESTARTS = 'jobs_total{operation="restart",outcome="succeeded"}';
  const restart = { spec: { opensearchCluster: { name: 'search' }, type: 'Restart' } };
  let cluster, endpoint, tenant, operations, operation, restartsBefore;

  before(async () => {
    cluster = await givenCluster({ secure: false, objects: tenantAccount });
    const ca = (await get(OPERATOR_NAMESPACE, 'configmaps', 'opensearch-operator-api-ca')).data['ca.crt'];
    endpoint = {
      host: `opensearch-operator-api.${OPERATOR_NAMESPACE}.svc.cluster.local`,
      port: 443,
      ca,
      timeoutMs: 150_000,
    };
    tenant = apiAt(endpoint, (await cluster.kubectl(['create', 'token', 'tenant'])).trim());
    operations = `/v1/namespaces/${cluster.namespace}/operations`;
    restartsBefore = await metric(RESTARTS);
  });

  it('gets 401 without a token, and is refused in another namespace', async () => {
    expect((await apiAt(endpoint)('POST', operations, restart)).status).to.equal(401);
    expect((await tenant('POST', '/v1/namespaces/default/operations', restart)).status).to.equal(403);
  });

  it('asks twice for one restart, and follows it until it is complete', async () => {
    const [before] = await cluster.pods();
    const ask = () => tenant('POST', operations, restart, { 'idempotency-key': 'once' });
    const [first, again] = [await ask(), await ask()];
    expect([first.status, again.headers.location]).to.eql([201, first.headers.location]);

    const last = eventsOf((await tenant('GET', `${first.headers.location}/follow`)).body).at(-1);
    operation = last.resource;
    expect([last.event, operation.status.phase], operation.status.message).to.eql(['finished', 'Complete']);
    expect(operation.spec.requester).to.equal(`system:serviceaccount:${cluster.namespace}:tenant`);
    expect((await cluster.pods())[0].metadata.uid).not.to.equal(before.metadata.uid);
  });

  it("reads the operation's log", async () => {
    const { body } = await tenant('GET', `${operations}/${operation.metadata.name}/log`);
    const job = operation.status.jobs.find((name) => name.includes('-restart-'));
    const log = await cluster.kubectl(['logs', `job/${job}`]);
    expect(log).not.to.equal('');
    expect(body).to.include(`==> ${job} <==\n${log}`);
  });

  it("shows in the metrics, as one Job and the cluster's health", async () => {
    expect((await metric(RESTARTS)) - restartsBefore)
      .to.equal((await cluster.jobs('restart')).length)
      .and.be.above(0);
    await cluster.ready();
    const labels = `namespace="${cluster.namespace}",opensearch_cluster="search"`;
    expect(await metric(`cluster_health{${labels},health="green"}`)).to.equal(1);
  });
});
