import { fileURLToPath } from 'node:url';
import { expect } from 'chai';
import { secure } from '../../controller/security/secure.ts';
import { certificateService } from '../../controller/security/service.ts';
import { clusters } from '../../shared/api/cluster/resource.ts';
import { clusterSpec } from '../../shared/api/cluster/spec.ts';
import { connect } from '../../shared/kubernetes/client.ts';
import { configMaps, events, secrets } from '../../shared/kubernetes/kinds.ts';
import { annotations } from '../../shared/names.ts';
import { startApiServer } from '../harness/api-server.ts';
import { conditionOf } from '../harness/kubernetes.ts';
import { DAY, decoded, specWith, verifies } from '../unit/security/given.ts';
import { form, playWorkers, reconcileOnce } from './plugin/formed.ts';

describe('security, on a real API server', function () {
  this.timeout(180_000);
  const namespace = 'default';
  const state = { applied: {}, pods: [], formed: false, paused: false };
  let server, kubernetes;

  before(async () => {
    server = await startApiServer();
    kubernetes = connect({ kubeconfig: server.kubeconfig });
    await server.kubectl(['apply', '-k', fileURLToPath(new URL('../../crds', import.meta.url))]);
    await server.kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
  });
  after(() => server?.stop());

  const apply = (name, security, rest) =>
    kubernetes.apply(clusters, { metadata: { name, namespace }, spec: specWith(security, undefined, rest) });
  const refusalOf = (applying) =>
    applying.then(
      () => 'accepted',
      ({ message }) => message,
    );
  const filesOf = async (name) => decoded(await kubernetes.get(secrets, { name, namespace }));
  const versions = async () =>
    (await kubernetes.list(secrets, namespace)).map(({ metadata }) => metadata.resourceVersion);

  /** A controller whose cache stands still from now on. */
  async function controller() {
    const held = {
      Secret: await kubernetes.list(secrets, namespace),
      OpenSearchCluster: await kubernetes.list(clusters, namespace),
    };
    const cache = {
      ofCluster: () => [],
      list: ({ kind }) => held[kind],
      summarize: ({ kind }, summary) => summary(held[kind]),
      get: ({ kind }, { name }) => held[kind].find(({ metadata }) => metadata.name === name),
    };
    const follow = (kind, ref) => kubernetes.get(kind, ref);
    const context = { kubernetes, cache, follow, config: { clusterDomain: 'cluster.local' }, log: { info() {} } };
    const reconcile = (name, now) => {
      const { metadata, spec } = cache.get(clusters, { name });
      return secure(context, { ...metadata, spec: clusterSpec.parse(spec) }, state, now);
    };
    return { reconcile, serve: () => certificateService.run(context, new AbortController().signal) };
  }
  const reconcile = async (name, now) => (await controller()).reconcile(name, now);

  const mistakes = {
    'generate: false needs secret.name': { tls: { http: { generate: false, secret: { name: '' } } } },
    'needs TLS between nodes': { tls: { transport: { enabled: false } } },
    'contradicts security.enabled': { enabled: true, tls: { http: { enabled: false } } },
    'must be at least 1m': { tls: { http: { duration: '59s' } } },
    'need nodesDn': { tls: { transport: { perNode: true, secret: { name: 'mine' } } } },
  };
  for (const [message, security] of Object.entries(mistakes)) {
    it(`refuses a manifest with "${message}"`, async () => {
      expect(await refusalOf(apply('mistake', security)))
        .to.include('spec.security')
        .and.include(message);
    });
  }

  it('accepts empty keys and empty references', async () => {
    const security = {
      config: null,
      tls: { http: { generate: true, secret: {}, caSecret: { name: '' } }, transport: null },
    };
    await kubernetes.create(clusters, { metadata: { name: 'untidy', namespace }, spec: specWith(security) });
    expect((await reconcile('untidy')).problems).to.eql([]);
  });

  it('refuses to turn security on or off in place, also where the key is absent', async () => {
    await apply('on', undefined);
    await apply('off', { enabled: false });
    expect(await refusalOf(apply('on', { enabled: false }))).to.include('cannot be turned on or off');
    expect(await refusalOf(apply('off', undefined))).to.include('cannot be turned on or off');
    expect(await refusalOf(apply('off', { tls: { http: { enabled: false } } }))).to.equal('accepted');
  });

  it('makes one CA and one password when controllers race, and then writes nothing', async () => {
    await apply('race', {});
    const racers = await Promise.all([controller(), controller(), controller()]);
    const outcomes = await Promise.allSettled(racers.map((racer) => racer.reconcile('race')));
    for (const { reason } of outcomes) expect(reason?.status ?? 409).to.equal(409);
    expect((await reconcile('race')).jobs).to.eql([]);
    expect(
      verifies((await filesOf('race-ca'))['ca.crt'], (await filesOf('race-security-node'))['http-tls.crt']),
    ).to.equal(true);
    const before = await versions();
    await reconcile('race');
    await (await controller()).serve();
    expect(await versions()).to.eql(before);
  });

  it('lets a deposed controller undo nothing', async () => {
    await apply('deposed', {});
    await reconcile('deposed');
    await kubernetes.delete(secrets, { name: 'deposed-http-cert', namespace });
    const deposed = await controller();
    await reconcile('deposed', Date.now() + 300 * DAY);
    const before = await versions();
    for (const now of [Date.now(), Date.now() + 310 * DAY]) {
      expect(await deposed.reconcile('deposed', now).catch(({ status }) => status)).to.equal(409);
    }
    expect(await versions()).to.eql(before);
  });

  it('gives the Secrets an owner only under deletionPolicy Delete', async () => {
    for (const [deletionPolicy, owners] of [
      ['Retain', 0],
      ['Delete', 1],
      ['Retain', 0],
    ]) {
      await apply('owned', {}, { deletionPolicy });
      await reconcile('owned');
      const owned = (await kubernetes.list(secrets, namespace)).filter(({ metadata }) =>
        metadata.name.startsWith('owned-'),
      );
      expect(owned.map(({ metadata }) => metadata.ownerReferences?.length ?? 0)).to.eql(Array(8).fill(owners));
    }
  });

  it('has a service that asks once for a renewal that is due', async () => {
    await apply('due', {});
    await reconcile('due', Date.now() - 300 * DAY);
    const marks = async () =>
      (await kubernetes.get(secrets, { name: 'due-security-state', namespace })).metadata.annotations;
    await (await controller()).serve();
    expect((await marks())[annotations.renewalRequested]).to.equal((await marks())[annotations.renewAt]);
    const { expiresAt } = await reconcile('due');
    expect(Date.parse(expiresAt)).to.be.above(Date.now() + 364 * DAY);
    expect(Date.parse((await marks())[annotations.renewAt])).to.be.above(Date.now() + 240 * DAY);
  });

  describe('the status of a formed cluster', () => {
    const ref = { name: 'formed', namespace };
    const once = () => reconcileOnce(kubernetes, ref);
    const eventsOf = async (reason) =>
      (await kubernetes.list(events, namespace)).filter((one) => one.reason === reason).map(({ message }) => message);
    before(async () => {
      await apply(ref.name, {}, { clusterSettings: { 'search.max_buckets': 5 } });
      await form(kubernetes, ref);
    });

    it('reports a setting that the observer has seen change, and rests after one Job (F51)', async () => {
      const [{ name }] = (await once()).status.record.jobs;
      const [{ ticket }] = JSON.parse((await kubernetes.get(configMaps, { name, namespace })).data.watchedSettings);
      await kubernetes.patch(configMaps, { name, namespace }, { data: { drifted: JSON.stringify([ticket]) } });
      const { reason, message } = conditionOf(await once(), 'Ready');
      expect([reason, await eventsOf('Drifted')]).to.eql(['Drifted', [message]]);
      await form(kubernetes, ref);
      const { metadata } = await once();
      expect((await once()).metadata.resourceVersion).to.equal(metadata.resourceVersion);
      expect(await eventsOf('Drifted')).to.have.length(1);
    });

    it("has the version of the admin's Secret only once its Job has succeeded (F93)", async () => {
      const password = { name: 'formed-admin-password', namespace };
      const { metadata } = await kubernetes.patch(secrets, password, { stringData: { password: 'new' } });
      const pending = await once();
      expect(conditionOf(pending, 'AdminPasswordReady')).to.include({ status: 'False', reason: 'PasswordPending' });
      expect(pending.status).not.to.have.property('adminPasswordVersion');
      await playWorkers(kubernetes, namespace);
      const job = { name: pending.status.record.jobs.at(-1).name, namespace };
      const result = JSON.stringify({ outcome: 'succeeded', output: { written: 1, removed: 0 } });
      await kubernetes.patch(configMaps, job, { data: { result } });
      expect(conditionOf(await once().then(once), 'AdminPasswordReady').status).to.equal('True');
      const condition = `--for=jsonpath={.status.adminPasswordVersion}=${metadata.resourceVersion}`;
      await server.kubectl(['wait', 'opensearchcluster/formed', condition, '--timeout=5s']);
    });

    it('announces a new CA in a condition and one Event, unless that check is silenced (F92)', async () => {
      await kubernetes.patch(clusters, ref, { metadata: { annotations: { [annotations.rotateCa]: '1' } } });
      const { message } = conditionOf(await once().then(once), 'CaChanging');
      expect(Date.parse(/From (\S+),/.exec(message)[1])).to.be.closeTo(Date.now() + 300_000, 60_000);
      expect(await eventsOf('CaChanging')).to.eql([message]);
      await kubernetes.patch(clusters, ref, { spec: { checks: { silenced: ['CaChanging'] } } });
      expect(conditionOf(await once(), 'CaChanging')).to.equal(undefined);
    });
  });
});
