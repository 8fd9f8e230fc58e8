import { expect } from 'chai';
import { routesOf } from '../../controller/http/routes.ts';
import { clusters } from '../../shared/api/cluster/resource.ts';
import { definitions } from '../../shared/api/crd/files.ts';
import { operationKind } from '../../shared/api/operation/resource.ts';
import { configMaps, pods } from '../../shared/kubernetes/kinds.ts';
import { clusterLabels, GROUP } from '../../shared/names.ts';
import { eventsOf } from '../harness/manager-api.ts';
import { describeCertificate } from './api/certificate.ts';
import { clusterBody, install, OWN, rule } from './api/installation.ts';
import { describeMetrics } from './api/metrics.ts';
import { until } from './manager/widgets.ts';

const TEAM = '/v1/namespaces/team';
const TENANT = 'system:serviceaccount:team:tenant';
const restart = (more = {}) => ({ spec: { opensearchCluster: { name: 'logs' }, type: 'Restart', ...more } });
const key = (value) => ({ 'idempotency-key': value });
const ref = (name) => ({ namespace: 'team', name });
const sizeOf = ({ spec }) => spec.nodePools.map(({ replicas }) => replicas);

function expectProblem({ status, headers, body }, expected, reason, detail = '') {
  expect({ status, reason: body.reason }, JSON.stringify(body)).to.eql({ status: expected, reason });
  expect(headers['content-type']).to.equal('application/problem+json');
  expect(body).to.include({ status, type: 'about:blank' }).and.include.keys('title', 'instance');
  expect(body.detail).to.include(detail);
}

describe('the HTTP API and the metrics of two replicas', function () {
  this.timeout(180_000);
  let given, admin, api, token, tenant, root;
  const as = async (name, ...rules) => api(await given.tokenOf(name, ...rules));
  const setStatus = async (name, status) =>
    admin.replaceStatus(operationKind, { ...(await admin.get(operationKind, ref(name))), status });
  const start = async () => (await tenant('POST', `${TEAM}/operations`, restart())).body.metadata.name;

  before(async () => {
    ({ admin, api } = given = await install());
    token = await given.tokenOf('tenant', rule(['*'], ['*']), rule(['pods/log'], ['get'], { apiGroups: [''] }));
    [tenant, root] = [api(token), api(given.server.token)];
  });
  afterEach(function () {
    if (this.currentTest.state === 'failed') console.log(given.standby.log.slice(-1500), given.leader.log.slice(-1500));
  });
  after(() => given?.stop());

  describe('clusters', () => {
    it('are created, read, changed and scaled through the standby and the leader alike', async () => {
      const created = await tenant('POST', `${TEAM}/clusters`, clusterBody('logs'));
      expect([created.status, created.headers.location]).to.eql([201, `${TEAM}/clusters/logs`]);
      const viaLeader = api(token, given.leader);
      expect((await viaLeader('GET', created.headers.location)).body.metadata.uid).to.equal(created.body.metadata.uid);

      const changed = await tenant('PATCH', `${TEAM}/clusters/logs`, { spec: { paused: true } });
      expect(changed.body.spec.paused).to.equal(true);
      const scaled = await Promise.all([
        tenant('POST', `${TEAM}/clusters/logs/scale`, { pool: 'data', replicas: 4 }),
        viaLeader('POST', `${TEAM}/clusters/logs/scale`, { pool: 'managers', replicas: 3 }),
      ]);
      expect(scaled.map(({ status }) => status)).to.eql([200, 200]);
      expect(sizeOf(await admin.get(clusters, ref('logs')))).to.eql([3, 4]);
    });

    it('never have a long number rounded by a request or in a reply', async () => {
      const long = JSON.rawJSON('1234567890123456789');
      const body = clusterBody('long', { paused: true });
      body.spec.nodePools[1].additionalConfig = { id: long };
      const field = 'spec.nodePools.1.additionalConfig.id: a number beyond';
      expectProblem(await tenant('POST', `${TEAM}/clusters`, body), 400, 'BadRequest', field);

      await admin.create(clusters, { ...body, metadata: ref('long') });
      expectProblem(await tenant('PATCH', `${TEAM}/clusters/long`, { spec: body.spec }), 400, 'BadRequest', field);
      const scaling = { pool: 'data', replicas: 2 };
      expectProblem(await tenant('POST', `${TEAM}/clusters/long/scale`, scaling), 422, 'Invalid', field);
      for (const path of ['clusters', 'clusters/long']) {
        expect((await tenant('GET', `${TEAM}/${path}`)).text).to.include('"id":1234567890123456789');
      }
      await admin.delete(clusters, ref('long'));
      await until(async () => !(await admin.get(clusters, ref('long'))));
    });

    it('keep characters that YAML would fold or refuse, through a server-side apply', async () => {
      const text = 'a \u0085 \u2028 \u007f\ufeff\uffff😀';
      const { data } = await admin.apply(configMaps, { metadata: ref('awkward'), data: { text } });
      expect(data).to.eql({ text });
    });

    it('are listed in pages, and only from watched namespaces', async () => {
      const paused = (name) => clusterBody(name, { paused: true });
      await tenant('POST', `${TEAM}/clusters`, paused('second'));
      await root('POST', '/v1/namespaces/other/clusters', paused('theirs'));
      await admin.create(clusters, { ...paused(), metadata: { namespace: 'unwatched', name: 'ignored' } });
      const names = ({ body }) => body.items.map(({ metadata }) => metadata.name);
      expect(names(await root('GET', '/v1/clusters'))).to.eql(['theirs', 'logs', 'second']);
      const first = await tenant('GET', `${TEAM}/clusters/?limit=1`);
      const next = await tenant('GET', `${TEAM}/clusters?continue=${encodeURIComponent(first.body.continue)}`);
      expect([names(first), names(next), next.body.continue]).to.eql([['logs'], ['second'], undefined]);
      expectProblem(await root('POST', '/v1/namespaces/unwatched/clusters', paused('x')), 404, 'NamespaceNotWatched');
    });

    it('are deleted, unless protected or no longer the one that was meant', async () => {
      const path = `${TEAM}/clusters/second`;
      await tenant('PATCH', path, { spec: { deletionProtection: true } });
      expectProblem(await tenant('DELETE', path), 403, 'Forbidden', 'is protected');
      await tenant('PATCH', path, { spec: { deletionProtection: null } });
      expectProblem(await tenant('DELETE', `${path}?uid=another`), 409, 'Conflict');
      expect((await tenant('DELETE', path, '', key('bye'))).status).to.equal(204);
      expectProblem(await tenant('GET', path), 404, 'NotFound');
      expectProblem(await tenant('DELETE', path), 404, 'NotFound');
      expect((await tenant('DELETE', path, '', key('bye'))).status).to.equal(204);
    });
  });

  describe('operations', () => {
    it('name their caller as the requester, whatever the body or a later patch says', async () => {
      const { body } = await tenant('POST', `${TEAM}/operations`, restart({ requester: 'the-boss' }));
      expect(body.spec).to.include({ requester: TENANT, ttlSecondsAfterFinished: 604_800 });
      expect(body.metadata.name).to.match(/^logs-/);
      for (const requester of ['the-boss', null]) {
        const forged = await tenant('PATCH', `${TEAM}/operations/${body.metadata.name}`, { spec: { requester } });
        expectProblem(forged, 422, 'Invalid', 'cannot change');
      }
      expect((await tenant('GET', `${TEAM}/operations?cluster=logs`)).body.items).to.have.length(1);
      expect((await tenant('GET', `${TEAM}/operations?cluster=second`)).body.items).to.eql([]);
    });

    it('are followed until they finish or are cancelled', async () => {
      const answered = async () => (await given.standby.metrics())['api_requests_total{code="200"}'];
      async function follow(name, meanwhile, query = '') {
        const before = await answered();
        const stream = tenant('GET', `${TEAM}/operations/${name}/follow${query}`);
        await until(async () => (await answered()) > before);
        await meanwhile?.();
        return eventsOf((await stream).body).map(({ event, resource }) => `${event} ${resource.status?.phase}`);
      }
      const [one, two] = [await start(), await start()];
      const done = { type: 'Complete', status: 'True', reason: 'Done', message: '' };
      const conditions = [{ ...done, observedGeneration: 1, lastTransitionTime: new Date().toISOString() }];
      const finish = async () => {
        await setStatus(one, { phase: 'Running' });
        await setStatus(one, { phase: 'Complete', conditions });
      };
      expect(await follow(one, finish)).to.eql(['changed undefined', 'changed Running', 'finished Complete']);
      expect(await follow(one)).to.eql(['finished Complete']);
      expect(await follow(two, undefined, '?timeoutSeconds=1')).to.eql(['changed undefined']);
      const cancel = () => tenant('DELETE', `${TEAM}/operations/${two}`);
      expect(await follow(two, cancel)).to.eql(['changed undefined', 'deleted undefined']);
      expectProblem(await tenant('GET', `${TEAM}/operations/${two}/follow`), 404, 'NotFound');
    });

    it('show their logs only to a caller who may read the logs of pods, and say which are missing', async () => {
      const name = await start();
      await setStatus(name, { jobs: ['gone', 'stranded'] });
      const labels = { ...clusterLabels('none'), 'batch.kubernetes.io/job-name': 'stranded' };
      const spec = { nodeName: 'no-such-node', containers: [{ name: 'worker', image: 'none' }] };
      await admin.create(pods, { metadata: { ...ref('stranded-1'), labels }, spec });
      const path = `${TEAM}/operations/${name}/log`;
      expect((await tenant('GET', path)).body).to.match(
        /^==> gone <==\n\(no log.*\n\n==> stranded <==\n.*no-such-node/,
      );
      expectProblem(await (await as('no-logs', rule(['*'], ['*'])))('GET', path), 403, 'Forbidden', 'pods/log');
    });
  });

  describe('a caller', () => {
    const everyRoute = (namespace) =>
      routesOf(definitions).map(({ method, path }) => [
        method,
        path.replace('{namespace}', namespace).replace('{name}', 'logs'),
      ]);

    it('gets 401 on every path without a token, and with one that is forged or revoked', async () => {
      for (const [method, path] of everyRoute('team')) expectProblem(await api()(method, path), 401, 'Unauthorized');
      const forged = await api(`${token.slice(0, -8)}AAAAAAAA`)('GET', `${TEAM}/clusters`);
      expectProblem(forged, 401, 'Unauthorized');
      expect(forged.headers['www-authenticate']).to.equal('Bearer');
      const revoked = await given.tokenOf('leaver', rule(['*'], ['*']));
      await given.server.kubectl(['delete', 'serviceaccount/leaver', '-n', 'team']);
      await until(async () => (await api(revoked)('GET', `${TEAM}/clusters`)).status === 401);
    });

    it("gets 403 on every path of another namespace, of all namespaces, and of the operator's own", async () => {
      for (const [method, path] of everyRoute('other')) {
        expectProblem(await tenant(method, path), 403, 'Forbidden', `"${TENANT}" may not`);
      }
    });

    it('may use a right only with its verb, its kind and its names', async () => {
      const narrow = await as('narrow', rule([clusters.plural], ['get', 'update'], { resourceNames: ['logs'] }));
      const allowed = [];
      for (const [method, path] of everyRoute('team')) {
        if ((await narrow(method, path)).status !== 403) allowed.push(`${method} ${path}`);
      }
      expect(allowed).to.eql([`GET ${TEAM}/clusters/logs`]);
      expectProblem(await narrow('GET', `${TEAM}/clusters/second`), 403, 'Forbidden');
      const scaler = await as('scaler', rule([clusters.plural], ['patch']));
      expect((await scaler('POST', `${TEAM}/clusters/logs/scale`, { pool: 'data', replicas: 4 })).status).to.equal(200);
    });

    it('is the one whom admission policies judge', async () => {
      const common = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name: 'no-tenant' } };
      const resourceRules = [{ apiGroups: [GROUP], apiVersions: ['*'], operations: ['CREATE'], resources: ['*'] }];
      const expression = `request.userInfo.username != '${TENANT}' || !has(object.spec.reason)`;
      const policy = { matchConstraints: { resourceRules }, validations: [{ expression, reason: 'Forbidden' }] };
      const items = [
        { ...common, kind: 'ValidatingAdmissionPolicy', spec: policy },
        {
          ...common,
          kind: 'ValidatingAdmissionPolicyBinding',
          spec: { policyName: 'no-tenant', validationActions: ['Deny'] },
        },
      ];
      await given.server.kubectl(['create', '-f', '-'], { input: { apiVersion: 'v1', kind: 'List', items } });
      const ask = async (who) => (await who('POST', `${TEAM}/operations`, restart({ reason: 'why not' }))).status;
      await until(async () => (await ask(tenant)) === 403);
      expect(await ask(root)).to.equal(201);
    });

    it('can fetch the CA with any ServiceAccount token, but not its key', async () => {
      const read = (path) => admin.sendAs(token, { method: 'GET', path: `/api/v1/namespaces/${OWN}/${path}` });
      expect(await read('configmaps/opensearch-operator-api-ca'))
        .to.include('BEGIN CERTIFICATE')
        .and.not.include('KEY-');
      expect(await read('secrets/opensearch-operator-api-tls').catch(({ status }) => status)).to.equal(403);
    });

    it('is named in the log, without the token', () => {
      expect(given.standby.log).to.include(`POST ${TEAM}/clusters: 201  caller=${TENANT}`).and.not.include(token);
    });
  });

  describe('an Idempotency-Key', () => {
    it('makes one operation of attempts that reach both replicas at once, and refuses another body', async () => {
      const both = [tenant, api(token, given.leader)];
      const ask = (who, more) => who('POST', `${TEAM}/operations`, restart({ pool: 'data', ...more }), key('ticket 1'));
      const answers = await Promise.all([...both, ...both].map((who) => ask(who)));
      expect(new Set(answers.map(({ status, body }) => JSON.stringify([status, body]))).size).to.equal(1);
      expect(answers[0].status).to.equal(201);
      expect(answers.filter(({ headers }) => !headers['idempotency-replayed'])).to.have.length(1);
      expectProblem(await ask(tenant, { opensearchCluster: { name: 'second' } }), 422, 'IdempotencyKeyReused');

      const theirs = await ask(root);
      expect(theirs.body.spec.requester).to.equal('admin');
      expect(theirs.body.metadata.uid).not.to.equal(answers[0].body.metadata.uid);
    });

    it('shows a caller who may only create nothing of what has happened since', async () => {
      const creator = await as('creator', rule([operationKind.plural], ['create']));
      const ask = () => creator('POST', `${TEAM}/operations`, { metadata: { name: 'mine' }, ...restart() }, key('k'));
      const first = await ask();
      await setStatus('mine', { message: 'private' });
      const again = await ask();
      expect([again.status, again.body.metadata.uid, again.body.status]).to.eql([
        201,
        first.body.metadata.uid,
        undefined,
      ]);
    });

    it('keeps a late retry from undoing a later change', async () => {
      const scale = (replicas, headers) =>
        tenant('POST', `${TEAM}/clusters/logs/scale`, { pool: 'data', replicas }, headers);
      await scale(5, key('a'));
      await scale(6, key('b'));
      await scale(7);
      const retry = await scale(5, key('a'));
      expect([retry.status, retry.headers['idempotency-replayed'], sizeOf(retry.body)]).to.eql([200, 'true', [3, 7]]);
      expectProblem(await scale(8, key('b')), 422, 'IdempotencyKeyReused');
    });
  });

  describe('a mistake', () => {
    const post = (body, headers) => tenant('POST', `${TEAM}/clusters`, body, headers);

    it('in a body is named', async () => {
      expectProblem(await post('{"spec":'), 400, 'BadRequest', 'must be JSON');
      expectProblem(await post('['.repeat(200_000) + ']'.repeat(200_000)), 400, 'BadRequest');
      expectProblem(await post({}), 400, 'BadRequest', 'spec: ');
      expectProblem(await post(clusterBody('x', { pasued: true })), 400, 'BadRequest', 'spec.pasued');
      expectProblem(await post({ ...clusterBody(), metadata: { name: 'x', namespace: 'other' } }), 400, 'BadRequest');
      expectProblem(await post(clusterBody('x', { nodePools: [] })), 422, 'Invalid', 'nodePools');
      expectProblem(await post(clusterBody()), 422, 'Invalid', 'name');
      expectProblem(await post(clusterBody('logs')), 409, 'Conflict', 'already exists');
      expectProblem(await post(clusterBody('x'), key('k'.repeat(256))), 400, 'BadRequest', '255');
      const path = `${TEAM}/clusters/logs`;
      expectProblem(
        await tenant('POST', `${path}/scale`, { pool: 'hot', replicas: 1 }),
        422,
        'NoSuchPool',
        'managers, data',
      );
      expectProblem(
        await tenant('POST', `${path}/scale`, { pool: 'data', replicas: -1 }),
        400,
        'BadRequest',
        'replicas',
      );
      expectProblem(await tenant('PATCH', path, { metadata: { resourceVersion: '1' } }), 409, 'Conflict');
    });

    it('in a path, a query or a method is named', async () => {
      expectProblem(await tenant('GET', `${TEAM}/secrets`), 404, 'NoSuchPath');
      expectProblem(await tenant('GET', `${TEAM}/clusters/..%2F..%2Fsecrets`), 400, 'BadRequest', 'Kubernetes name');
      expectProblem(await tenant('GET', `${TEAM}/clusters?limt=1`), 400, 'BadRequest', 'limt');
      expectProblem(await tenant('PUT', `${TEAM}/clusters/logs`, {}), 405, 'MethodNotAllowed', 'PATCH');
    });

    it('of size gets 413 from one byte over 1 MiB, whether or not the length is announced', async () => {
      for (const headers of [{}, { 'transfer-encoding': 'chunked' }]) {
        expectProblem(await post('{}'.padEnd(2 ** 20), headers), 400, 'BadRequest', 'spec: ');
        expectProblem(await post('{}'.padEnd(2 ** 20 + 1), headers), 413, 'TooLarge');
      }
    });
  });

  describe('every kind', () => {
    it('is in the OpenAPI document and can be listed, and the operator has the rights that its paths need', async () => {
      const { paths } = (await api()('GET', '/openapi.json')).body;
      for (const { kind } of definitions) {
        const path = `/v1/namespaces/{namespace}/${kind.plural.replace('opensearch', '')}`;
        expect(paths).to.have.property(path);
        expect((await tenant('GET', path.replace('{namespace}', 'team'))).status, path).to.equal(200);
        for (const verb of ['get', 'list', 'watch']) {
          expect(await given.may(OWN, OWN, rule([kind.plural], [verb])), `${verb} ${kind.plural}`).to.equal(true);
        }
      }
    });
  });

  describe('the certificate', () => describeCertificate(() => given));
  describe('metrics', () => describeMetrics(() => given));

  describe('an operator that may not review tokens', () => {
    it("answers 503, and never the caller's 401 or 403", async () => {
      await given.server.kubectl(['delete', 'clusterrolebinding', 'opensearch-operator-api']);
      await until(async () => (await tenant('GET', `${TEAM}/clusters`)).status !== 200);
      expectProblem(await tenant('GET', `${TEAM}/clusters`), 503, 'Unavailable');
      await until(() => given.standby.log.includes('cannot create resource "tokenreviews"'));
    });
  });
});
