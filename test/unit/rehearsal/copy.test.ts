import { expect } from 'chai';
import { neededSnapshots } from '../../../controller/resources/backup/history.ts';
import { removeSpentCopy } from '../../../controller/resources/operations/rehearsal-copy.ts';
import { copySpecOf, modelPoolOf, newImageOf } from '../../../controller/resources/rehearsal/copy-spec.ts';
import { copyName, markOf } from '../../../controller/resources/rehearsal/identity.ts';
import { refusalOf, roleRefusals } from '../../../controller/resources/rehearsal/refusal.ts';
import { MAX_CLUSTER_NAME } from '../../../shared/api/cluster/definition.ts';
import { clusterSpec } from '../../../shared/api/cluster/spec.ts';
import { rehearsalSpec } from '../../../shared/api/operation/rehearsal.ts';
import { givenCluster } from '../render/given.ts';

const id = { name: 'try', uid: 'uid-1' };
const snapshotRepositories = [{ name: 'backups', type: 'fs', settings: { location: '/b/x' }, takeOverFrom: 'other' }];
const clusterWith = ({ general = {}, ...rest } = {}) =>
  givenCluster({ general: { version: '2.19.1', snapshotRepositories, ...general }, ...rest });
const rehearsalWith = (fields = {}) => rehearsalSpec.parse({ version: '3.5.0', ...fields });

function copyOf(changes = {}, fields = {}, more = {}) {
  const cluster = clusterWith(changes);
  const inputs = { cluster, id, rehearsal: rehearsalWith(fields), side: 'new' as const, ...more };
  return clusterSpec.parse(JSON.parse(JSON.stringify(copySpecOf(inputs, modelPoolOf(cluster.spec)))));
}

describe("a rehearsal's copy", () => {
  it('takes no field that it does not name', () => {
    const cluster = clusterWith({
      general: { serviceName: 'prod', annotations: { dns: 'prod' }, hostNetwork: true },
      pool: {
        sidecarContainers: [{ name: 'prod' }],
        labels: { app: 'prod' },
        roles: ['data', 'remote_cluster_client'],
      },
      security: { tls: { transport: { caSecret: { name: 'prod' } } }, config: { adminSecret: { name: 'prod' } } },
      networkPolicy: { enable: true, remoteClusters: [{ podSelector: { matchLabels: { app: 'prod' } } }] },
      backup: { repository: 'backups', indices: ['prod'] },
      restoreFrom: { repository: 'backups', snapshot: 'prod' },
    });
    for (const part of [cluster.spec, cluster.spec.general, cluster.spec.nodePools[0]])
      Object.assign(part, { aLaterField: 'prod' });
    const copy = copySpecOf({ cluster, id, rehearsal: rehearsalWith(), side: 'new' }, cluster.spec.nodePools[0]);
    expect(JSON.stringify(copy)).not.to.match(/prod|hostNetwork|remote_cluster_client|takeOverFrom/);
    expect(copy.networkPolicy).to.eql({ enable: true });
  });

  it('has the settings and variables, except those that reach other systems', () => {
    const additionalConfig = {
      'cluster.remote.a.seeds': 'a:9300',
      node: { attr: { 'remote_store.state.repository': 'r' } },
      one: 1,
    };
    const env = ['cluster.remote.b.seeds', 'cluster.name', 'TZ'].map((name) => ({ name, value: 'logs' }));
    const { general, nodePools } = copyOf({
      general: { additionalConfig },
      pool: { additionalConfig: { two: 2 }, env },
    });
    expect(general.additionalConfig).to.include({ one: 1, two: 2 });
    expect(Object.keys(general.additionalConfig).join()).not.to.include('remote');
    expect(nodePools[0].env.map(({ name }) => name)).to.eql(['TZ']);
  });

  it('can only read the repository and the volumes that it shares', () => {
    const additionalVolumes = [
      { name: 'b', path: '/b', persistentVolumeClaim: { claimName: 'b', readOnly: false } },
      { name: 'n', path: '/n', nfs: { server: 'files', path: '/' } },
      { name: 'logs', path: '/usr/share/opensearch/logs/', persistentVolumeClaim: { claimName: 'logs' } },
    ];
    const { general } = copyOf({ general: { additionalVolumes } });
    expect(
      general.additionalVolumes
        .slice(0, 3)
        .map((one) => one.emptyDir ?? (one.persistentVolumeClaim ?? one.nfs).readOnly),
    ).to.eql([true, true, {}]);
    expect(general.snapshotRepositories[0].settings).to.eql({ location: '/b/x', readonly: true });
  });

  it("has each plugin for its own version, monitoring's exporter included", () => {
    const pluginsList = ['analysis-icu', 'https://192.0.2.1/2.19.1/a-2.19.1.0.zip', 'g:a:12.19.1', 'g:b:2.19.10'];
    const changes = { general: { pluginsList, monitoring: { enable: true } } };
    const plugins = copyOf(changes).general.pluginsList;
    expect(plugins.slice(0, 4)).to.eql(pluginsList.with(1, 'https://192.0.2.1/3.5.0/a-3.5.0.0.zip'));
    expect(plugins[4]).to.match(/3.5.0.0\/prometheus-exporter-3.5.0.0.zip$/);
    expect(copyOf(changes, {}, { side: 'old' }).general.pluginsList).to.include.members(pluginsList);
  });

  it("stays in the repository of the cluster's image", () => {
    const imageFor = (image, fields?) => newImageOf(clusterWith({ general: { image } }), rehearsalWith(fields));
    expect(imageFor('host:5000/os-2.19.1:2.19.1-ours')).to.equal('host:5000/os-2.19.1:3.5.0-ours');
    for (const image of ['host:5000/os', 'os:stable', 'os:2.19.1@sha256:12'])
      expect(imageFor(image)).to.equal(undefined);
    expect(imageFor('host:5000/os@sha256:12', { imageTag: 'next' })).to.equal('host:5000/os:next');
  });

  it('is sized for the snapshot, and gives up a heap that other resources could not hold', () => {
    const pool = { jvm: '-Xms30g -Xmx30g -Da=b', diskSize: '500Gi' };
    const nodeOf = (fields, snapshotBytes?) => copyOf({ pool }, fields, { snapshotBytes }).nodePools[0];
    expect(nodeOf({}, 1000)).to.include({ diskSize: '20Gi', jvm: pool.jvm, replicas: 1 });
    expect(nodeOf({ resources: { limits: { memory: '4Gi' } } })).to.include({ diskSize: '1000Gi', jvm: '-Da=b' });
    expect(copyOf({ pool: { persistence: { hostPath: { path: '/d' } } } }).nodePools[0].persistence).to.eql({
      emptyDir: {},
    });
    expect(copyName('x'.repeat(MAX_CLUSTER_NAME), id, 'old')).to.have.length(MAX_CLUSTER_NAME);
  });

  it('does not hide that the new version would refuse the roles of a real pool', () => {
    const refusals = (roles) => roleRefusals(clusterWith({ pool: { roles } }), rehearsalWith());
    expect(refusals(['cluster_manager', 'data', 'search']).join()).to.include('search beside another role');
    expect(refusals(['cluster_manager', 'data'])).to.eql([]);
  });

  it('is refused, with the cause, if it cannot be made', () => {
    const why = (changes, fields?) => refusalOf(clusterWith(changes), rehearsalWith(fields))?.message;
    expect(why({})).to.equal(undefined);
    expect(refusalOf(clusterWith(), rehearsalWith(), { standby: { since: '' } }).message).to.include('is a standby');
    expect(why({}, { version: '4.0.0' })).to.include('cannot be skipped');
    expect(why({}, { repository: 'other' })).to.include('declares backups');
    expect(why({ general: { image: 'os:stable' } })).to.include('Set rehearseUpgrade.imageTag');
    expect(why({ pool: { replicas: 0 } })).to.include('no node with the role data');
    expect(why({ general: { command: 'opensearch -Ediscovery.ec2.tag.a=b' } })).to.include('discovery.ec2.tag.a');
    expect(why({}, { resources: { limits: { memory: 4 } } })).to.include('no node can start');
  });

  it('takes no query that would change on its way, or is too large', () => {
    const withBody = (body) => () => rehearsalWith({ queries: [{ name: 'a', index: 'a', body }] });
    expect(withBody({ term: { id: 2 ** 60 } })).to.throw('may be rounded');
    expect(withBody({ text: 'x'.repeat(100_000) })).to.throw('at most 100000 bytes');
  });
});

describe('the clean-up after a rehearsal', () => {
  const name = copyName('logs', id, 'new');
  const ago = (minutes) => new Date(Date.now() - minutes * 60_000).toISOString();
  const operation = (status = {}, fields = {}, uid = id.uid) => ({
    metadata: { name: id.name, uid },
    spec: { opensearchCluster: { name: 'logs' }, type: 'RehearseUpgrade', rehearseUpgrade: rehearsalWith(fields) },
    status: {
      phase: 'Running',
      startTime: ago(1),
      result: { rehearsal: { from: '2.19.1', snapshot: 's', copy: name } },
      ...status,
    },
  });

  async function deletes(owner, { age = 11, as = name, isListed = true } = {}) {
    const metadata = { name: as, namespace: 'n', annotations: markOf(id), creationTimestamp: ago(age) };
    let deleted = false;
    const cache = { has: () => isListed, get: ({ kind }) => (kind === 'OpenSearchCluster' ? { metadata } : owner) };
    await removeSpentCopy({ cache, kubernetes: { delete: async () => (deleted = true) } }, metadata);
    return deleted;
  }

  it('deletes a copy when its operation has ended or is out of time, unless it is to be kept', async () => {
    expect(await deletes(operation())).to.equal(false);
    for (const status of [{ phase: 'Complete' }, { phase: 'Failed' }, { startTime: ago(361) }]) {
      expect(await deletes(operation(status))).to.equal(true);
      expect(await deletes(operation(status, { keep: true }))).to.equal(false);
    }
    expect(await deletes(operation({}, { keep: true }), { as: copyName('logs', id, 'old') })).to.equal(true);
  });

  it('deletes a copy that a backup tool has brought back, once the tool has had time to finish', async () => {
    for (const owner of [undefined, operation({}, { keep: true }, 'another-uid')]) {
      expect(await deletes(owner, { age: 1 })).to.equal(false);
      expect(await deletes(owner)).to.equal(true);
    }
  });

  it("deletes neither a cluster that was made from a copy's manifest, nor any while operations are unknown", async () => {
    expect(await deletes(undefined, { as: 'staging' })).to.equal(false);
    expect(await deletes(undefined, { isListed: false })).to.equal(false);
  });

  it('lets the snapshot be deleted only after the rehearsal has ended', () => {
    const needs = (one) => {
      const cache = { has: () => true, ofCluster: ({ kind }) => (kind === 'OpenSearchOperation' ? [one] : []) };
      return neededSnapshots({ cache }, clusterWith(), {});
    };
    expect(needs(operation())).to.eql([{ snapshot: 's', by: 'the rehearsal try' }]);
    expect(needs(operation({ phase: 'Complete' }))).to.eql([]);
  });
});
