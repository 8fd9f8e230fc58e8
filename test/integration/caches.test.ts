import { expect } from 'chai';
import { chunk, range } from 'es-toolkit';
import { createEnsure, NameTakenError, ONLY_IF_ABSENT } from '../../controller/runtime/ensure.ts';
import { createFollowing } from '../../controller/runtime/follow.ts';
import { createInformers } from '../../controller/runtime/informers.ts';
import { trackWrites } from '../../controller/runtime/writes.ts';
import { connect } from '../../shared/kubernetes/client.ts';
import * as kinds from '../../shared/kubernetes/kinds.ts';
import { createLog } from '../../shared/logging.ts';
import { clusterLabels, labels } from '../../shared/names.ts';
import { startApiServer } from '../harness/api-server.ts';
import { describeCatchUp } from './manager/catch-up.ts';
import { until } from './manager/widgets.ts';

const { claims, configMaps, roles, secrets, services, deployments } = kinds;
const ref = (name) => ({ namespace: 'default', name });
const ours = (name, cluster = 'logs') => ({ ...ref(name), labels: clusterLabels(cluster) });
const failure = (promise) => promise.then(expect.fail.bind(null, 'it succeeded'), (error) => error);

describe('Kubernetes access', function () {
  this.timeout(180_000);
  const stop = new AbortController();
  let server, client, leader;

  /** What a leader has after it starts. `calls` names each request that it then makes. */
  async function startLeader(overrides = {}) {
    const calls = [];
    const counted = { ...client, ...overrides };
    for (const verb of ['get', 'apply', 'patch'])
      counted[verb] = (...args) => (calls.push(verb), client[verb](...args));
    const watching = { client: counted, log: createLog({ level: 'error' }), signal: stop.signal, namespaces: [] };
    const owned = [claims, configMaps, roles, services, deployments];
    const informers = createInformers(watching, { whole: [], owned });
    const following = createFollowing(watching, [secrets]);
    const kubernetes = trackWrites({ client: counted, informers, following, leading: () => true });
    await until(() => [...owned.flatMap(informers.watchers), ...following.watchers(secrets)].every((w) => w.synced));
    return { ...informers, following, kubernetes, calls, ensure: createEnsure(kubernetes, informers) };
  }

  const caughtUp = (kind, { metadata }) =>
    until(() => leader.cache.get(kind, metadata)?.metadata.resourceVersion === metadata.resourceVersion);

  before(async () => {
    // From 3.5.13, etcd says how far it has come whenever the API server asks. This one can only do it on a timer.
    server = await startApiServer({ etcd: { flags: ['--experimental-watch-progress-notify-interval=200ms'] } });
    client = connect({ kubeconfig: server.kubeconfig });
    leader = await startLeader();
  });

  after(async () => {
    stop.abort();
    await server?.stop();
  });

  describe('the client', () => {
    it('keeps fields whose names are reserved words', async () => {
      const policies = kinds.defineKind('networking.k8s.io/v1', 'NetworkPolicy', 'networkpolicies');
      const ingress = [{ from: [{ podSelector: { matchLabels: { app: 'a' } } }] }];
      await client.create(policies, { metadata: ref('closed'), spec: { podSelector: {}, ingress } });
      const stored = JSON.parse(await server.kubectl(['get', 'networkpolicy', 'closed', '-o', 'json']));
      expect(stored.spec.ingress).to.eql(ingress);
    });

    it('lists more than one page', async () => {
      const create = (n) => client.create(configMaps, { metadata: { ...ref(`many-${n}`), labels: { many: 'yes' } } });
      for (const batch of chunk(range(510), 30)) await Promise.all(batch.map(create));
      expect(await client.list(configMaps, 'default', { labelSelector: 'many' })).to.have.length(510);
    });

    it('creates with a version that nothing has, but never changes what exists', async () => {
      const metadata = { ...ref('once'), resourceVersion: ONLY_IF_ABSENT };
      const spec = deploymentOf('once', {}).spec;
      for (const [kind, first, second] of [
        [configMaps, { data: { a: '1' } }, { data: { a: '2' } }],
        [deployments, { spec: { ...spec, replicas: 1 } }, { spec: { ...spec, replicas: 2 } }],
      ]) {
        const created = await client.apply(kind, { metadata, ...first });
        expect(await failure(client.apply(kind, { metadata, ...second }))).to.include({ status: 409 });
        expect(await failure(client.apply(kind, { metadata, ...first }))).to.include({ status: 409 });
        expect(await client.get(kind, metadata)).to.eql(created);
      }
    });

    it('deletes only the object whose UID it was given, and takes an absent one as done', async () => {
      const { metadata } = await client.create(configMaps, { metadata: ref('guarded') });
      expect(await failure(client.delete(configMaps, metadata, { uid: 'another' }))).to.include({ status: 409 });
      await client.delete(configMaps, metadata, { uid: metadata.uid });
      await client.delete(configMaps, metadata);
      expect(await client.get(configMaps, metadata)).to.equal(undefined);
    });
  });

  const deploymentOf = (name, container) => ({
    metadata: ours(name),
    spec: {
      selector: { matchLabels: { app: name } },
      template: {
        metadata: { labels: { app: name } },
        spec: { tolerations: [], containers: [{ name: 'main', image: 'image:1', ...container }] },
      },
    },
  });

  describe('ensure', () => {
    const service = { metadata: ours('web'), spec: { selector: { app: 'web' }, ports: [{ port: 80 }] } };
    const role = { metadata: ours('reader'), rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }] };
    const rewritten = deploymentOf('rewritten', { resources: { limits: { cpu: '0.5', memory: '1024Mi' } } });

    it('makes no request at rest or after a restart, although the server adds and rewrites fields', async () => {
      const ensureAll = ({ ensure }) =>
        Promise.all([ensure(services, service), ensure(roles, role), ensure(deployments, rewritten)]);
      const [, , stored] = await ensureAll(leader);
      expect(stored.spec.template.spec.containers[0].resources.limits).to.eql({ cpu: '500m', memory: '1Gi' });

      leader.calls.length = 0;
      const restarted = await startLeader();
      await Promise.all([ensureAll(leader), ensureAll(restarted)]);
      expect([...leader.calls, ...restarted.calls]).to.eql([]);
    });

    it('removes a field that is no longer wanted', async () => {
      await leader.ensure(configMaps, { metadata: ours('shrinks'), data: { a: '1', b: '2' } });
      expect((await leader.ensure(configMaps, { metadata: ours('shrinks'), data: { a: '1' } })).data).to.eql({
        a: '1',
      });
    });

    it('repairs a changed value, an added rule and a widened selector', async () => {
      const drift = async (kind, wanted, patch) => {
        const args = ['patch', kind.plural, wanted.metadata.name, '--type=json', '-p', JSON.stringify([patch])];
        await caughtUp(kind, JSON.parse(await server.kubectl([...args, '-o', 'json'])));
        return leader.ensure(kind, wanted);
      };
      const path = '/spec/template/spec/containers/0/resources/limits/cpu';
      const repaired = await drift(deployments, rewritten, { op: 'replace', path, value: '2' });
      expect(repaired.spec.template.spec.containers[0].resources.limits.cpu).to.equal('500m');
      const value = { apiGroups: [''], resources: ['secrets'], verbs: ['get'] };
      expect((await drift(roles, role, { op: 'add', path: '/rules/-', value })).rules).to.eql(role.rules);
      const { spec } = await drift(services, service, { op: 'add', path: '/spec/selector/tier', value: 'x' });
      expect(spec.selector).to.eql({ app: 'web' });
    });

    it('settles with a sidecar that somebody else has put first', async () => {
      const patch = [{ op: 'add', path: '/spec/template/spec/containers/0', value: { name: 'mesh', image: 'mesh' } }];
      await server.kubectl(['patch', 'deployment', 'rewritten', '--type=json', '-p', JSON.stringify(patch)]);
      await caughtUp(deployments, await client.get(deployments, ref('rewritten')));
      await leader.ensure(deployments, rewritten);
      leader.calls.length = 0;
      const { spec } = await leader.ensure(deployments, rewritten);
      expect(spec.template.spec.containers).to.have.length(2);
      expect(leader.calls).to.eql([]);
    });

    it("leaves a user's object and another cluster's alone", async () => {
      for (const metadata of [ref('users'), ours('others', 'metrics')]) {
        const theirs = await client.create(configMaps, { metadata, data: { a: 'theirs' } });
        const error = await failure(leader.ensure(configMaps, { metadata: ours(metadata.name), data: { a: 'ours' } }));
        expect(error).to.be.instanceOf(NameTakenError);
        expect(error.message).to.include(`ConfigMap "${metadata.name}" already exists`);
        expect(await client.get(configMaps, metadata)).to.eql(theirs);
      }
    });
  });

  describe('follow', () => {
    it('tells when a Secret appears, changes or goes, and reads it only then', async () => {
      let changes = 0;
      const { follow } = leader.following.follower(() => changes++);
      expect(await follow(secrets, ref('password'))).to.equal(undefined);
      await client.create(secrets, { metadata: ref('unrelated') });
      await client.create(secrets, { metadata: ref('password'), data: { a: 'MQ==' } });
      await until(() => changes === 1);
      leader.calls.length = 0;
      await follow(secrets, ref('password'));
      expect((await follow(secrets, ref('password'))).data).to.eql({ a: 'MQ==' });
      expect(leader.calls).to.eql(['get']);

      await client.patch(secrets, ref('password'), { data: { a: 'Mg==' } });
      await until(() => changes === 2);
      expect((await follow(secrets, ref('password'))).data).to.eql({ a: 'Mg==' });
      await client.delete(secrets, ref('password'));
      await until(() => changes === 3);
      expect(await follow(secrets, ref('password'))).to.equal(undefined);
    });

    it("is never sent the data of other people's Secrets", async () => {
      const seen = [];
      await startLeader({
        async *watch(...args) {
          for await (const event of client.watch(...args)) yield (seen.push(event.object), event);
        },
      });
      await client.create(secrets, { metadata: ref('private'), data: { a: 'MQ==' } });
      const event = await until(() => seen.find(({ metadata }) => metadata.name === 'private'));
      expect(event).to.have.all.keys('apiVersion', 'kind', 'metadata');
    });
  });

  describe("a standby's cache", () => describeCatchUp(() => server));

  describe('the cache', () => {
    it('shows our own writes and deletions although no event has arrived', async () => {
      const { cache, kubernetes } = await startLeader({ watch: () => [new Promise(() => {})] });
      await kubernetes.create(configMaps, { metadata: ours('fresh', 'fresh') });
      await kubernetes.patch(configMaps, ref('fresh'), { data: { a: '1' } });
      await kubernetes.create(configMaps, { metadata: { ...ref('alien'), labels: { [labels.cluster]: 'fresh' } } });
      expect(cache.ofCluster(configMaps, ref('fresh')).map(({ data }) => data)).to.eql([{ a: '1' }]);
      expect(cache.get(configMaps, ref('fresh')).metadata).not.to.have.property('managedFields');

      await kubernetes.create(services, { metadata: ours('fresh', 'fresh'), spec: { ports: [{ port: 80 }] } });
      const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
      await kubernetes.create(claims, { metadata: ours('fresh', 'fresh'), spec });
      for (const kind of [configMaps, services, claims]) await kubernetes.delete(kind, ref('fresh'));
      expect([configMaps, services].flatMap((kind) => cache.ofCluster(kind, ref('fresh')))).to.eql([]);
      expect(cache.get(claims, ref('fresh')).metadata.deletionTimestamp, 'held by its finalizer').to.be.a('string');
    });

    it('catches up after the API server restarts, and so does follow', async () => {
      await client.create(configMaps, { metadata: ours('goes') });
      await caughtUp(configMaps, await client.create(configMaps, { metadata: ours('reborn') }));
      const { follow } = leader.following.follower(() => {});
      await follow(secrets, ref('late'));

      await server.restart();
      await client.delete(configMaps, ref('goes'));
      await client.delete(configMaps, ref('reborn'));
      await client.create(secrets, { metadata: ref('late') });
      await caughtUp(configMaps, await client.create(configMaps, { metadata: ours('reborn') }));
      expect(leader.cache.get(configMaps, ref('goes'))).to.equal(undefined);
      await until(() => follow(secrets, ref('late')));
    });
  });
});
