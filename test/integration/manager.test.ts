import { writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { expect } from 'chai';
import { omit } from 'es-toolkit';
import { connect } from '../../shared/kubernetes/client.ts';
import { configMaps, leases, secrets } from '../../shared/kubernetes/kinds.ts';
import { VERSION } from '../../shared/version.ts';
import { startApiServer } from '../harness/api-server.ts';
import { apiAt } from '../harness/manager-api.ts';
import { startReplica } from '../harness/replica.ts';
import { definitionOf, gadgets, until, widgets } from './manager/widgets.ts';

const LEASE_SECONDS = 5;

describe('the manager, as two replicas', function () {
  this.timeout(180_000);
  const replicas = [];
  const ref = (name) => ({ namespace: 'default', name });
  let server, client, config, first, second, third;

  const start = async () => {
    const flags = [`--kubeconfig=${server.kubeconfig}`, '--own-namespace=default', `--config=${config}`];
    replicas.push(await startReplica(join(import.meta.dirname, 'manager/widget-operator.ts'), flags));
    return replicas.at(-1);
  };
  const give = (name, spec, kind = widgets) => client.apply(kind, { metadata: ref(name), spec });
  const dataOf = async (name) => (await client.get(configMaps, ref(name)))?.data ?? {};
  const statusOf = async (part) => (await dataOf('opensearch-operator-status'))[part];
  const versions = async () => (await client.list(configMaps, 'default')).map((map) => map.metadata.resourceVersion);
  const ready = (replica) => until(async () => (await replica.status('/readyz')) === 200, 60);

  before(async () => {
    server = await startApiServer();
    client = connect({ kubeconfig: server.kubeconfig });
    config = join(dirname(server.kubeconfig), 'config.yaml');
    writeFileSync(config, `leaseSeconds: ${LEASE_SECONDS}`);
    await server.kubectl(['apply', '-f', '-'], { input: definitionOf(widgets) });
    const both = [await start(), await start()];
    await Promise.all(both.map(ready));
    first = await until(() => both.find((replica) => replica.leads()));
    second = both.find((replica) => replica !== first);
  });

  after(async () => {
    for (const replica of replicas) replica.signal('SIGKILL');
    await server?.stop();
  });

  it('acts in one replica only, while both are healthy and ready', async () => {
    await give('one', { size: 1 });
    await until(async () => (await dataOf('one')).size === '1');
    expect(second.log).not.to.match(/Leading|reconciled/);
    expect([await second.status('/healthz'), await second.status('/readyz')]).to.eql([200, 200]);
  });

  it('names a CRD that is missing, runs the rest, and starts its controller when it appears', async () => {
    await until(async () => (await statusOf('controller.gadgets'))?.startsWith('Waiting'));
    expect(await statusOf('controller.gadgets')).to.include('gadgets.example.test is not installed');
    await until(async () => (await statusOf('controller.widgets')) === 'Running');

    await server.kubectl(['apply', '-f', '-'], { input: definitionOf(gadgets) });
    await until(async () => (await statusOf('controller.gadgets')) === 'Running');
    await give('gadget', { size: 7 }, gadgets);
    await until(async () => (await dataOf('gadget')).size === '7');
  });

  it('reconciles when something that a resource owns or follows changes', async () => {
    await client.delete(configMaps, ref('one'));
    await until(async () => (await dataOf('one')).secret === 'absent');
    await client.create(secrets, { metadata: ref('one') });
    await until(async () => (await dataOf('one')).secret === 'present');
  });

  it('goes on with the others while one resource hangs, one throws and a service fails', async () => {
    await give('hanging', { hang: true });
    await give('broken', { fail: true });
    await until(async () => (await statusOf('service.auditor')) === 'Failing: found a broken widget');
    await give('one', { size: 2 });
    await until(async () => (await dataOf('one')).size === '2');
    expect(first.log).to.match(/Will try again: this widget is broken +resource=default\/broken/);
  });

  it('restarts the service that throws and shows it as failing, while the other service runs on', async () => {
    const runs = async (service, outcome) =>
      (await first.metrics())[`service_runs_total{service_name="${service}",outcome="${outcome}"}`];
    const [failed, succeeded] = [await runs('auditor', 'failed'), await runs('idler', 'succeeded')];
    await until(
      async () => (await runs('auditor', 'failed')) > failed && (await runs('idler', 'succeeded')) > succeeded,
    );
    expect(await first.metrics()).to.include({
      'part_running{part="service.auditor"}': 0,
      'part_running{part="service.idler"}': 1,
      'service_runs_total{service_name="idler",outcome="failed"}': 0,
    });
    const ca = (await dataOf('opensearch-operator-api-ca'))['ca.crt'];
    const standby = apiAt({ host: 'localhost', port: second.apiPort, ca }, server.token);
    const { parts } = (await standby('GET', '/v1/status')).body;
    expect(parts.map((part) => omit(part, ['reportedAt']))).to.deep.include.members([
      { name: 'service.auditor', state: 'Failing', message: 'found a broken widget' },
      { name: 'service.idler', state: 'Running' },
      { name: 'controller.widgets', state: 'Running' },
    ]);

    await client.delete(widgets, ref('broken'));
    await until(async () => (await statusOf('service.auditor')) === 'Running');
  });

  it('gives the leader, its version and the last report of each part from either replica, and writes only the Lease', async () => {
    const ca = (await dataOf('opensearch-operator-api-ca'))['ca.crt'];
    const read = async ({ apiPort: port }) =>
      (await apiAt({ host: 'localhost', port, ca }, server.token)('GET', '/v1/status')).body;
    const reportOf = ({ parts }, part) => Date.parse(parts.find(({ name }) => name === part).reportedAt);
    const [before, asked] = [await versions(), Date.now()];
    // An annotation causes a reconcile that has nothing to write.
    await client.patch(widgets, ref('one'), { metadata: { annotations: { note: 'any' } } });
    for (const replica of [second, first]) {
      const status = await until(async () => {
        const now = await read(replica);
        return ['service.idler', 'controller.widgets'].every((part) => reportOf(now, part) >= asked) && now;
      });
      expect(status.leader).to.include({ pod: hostname(), version: VERSION, expired: false });
      expect(reportOf(status, 'controller.gadgets')).to.be.below(asked);
    }
    expect(await versions()).to.eql(before);
  });

  it('releases the Lease on a clean stop, and the next leader changes nothing that is already right', async () => {
    const before = await versions();
    first.signal('SIGTERM');
    expect(await first.exited).to.equal(0);
    const holder = (await client.get(leases, ref('opensearch-operator'))).spec.holderIdentity;
    expect(first.log).not.to.include(`Leading as ${holder}`);
    await until(() => second.log.includes('reconciled one at size 2'));
    await ready((third = await start()));
    expect(await versions()).to.eql(before);
  });

  it('takes over from a leader that froze, which exits without acting when it wakes', async () => {
    second.signal('SIGSTOP');
    const frozenAt = Date.now();
    await give('one', { size: 3 });
    await until(async () => (await dataOf('one')).size === '3');
    expect(Date.now() - frozenAt).to.be.above((LEASE_SECONDS * 1000 * 2) / 3);
    expect(third.leads()).to.equal(true);

    second.signal('SIGCONT');
    expect(await second.exited).to.equal(1);
    expect(second.log).to.include('Lost the Lease').and.not.include('at size 3');
  });

  it('exits when it cannot renew the Lease', async () => {
    await server.stop();
    expect(await third.exited).to.equal(1);
    expect(third.log).to.include('Lost the Lease');
  });
});
