import { expect } from 'chai';
import { labels } from '../../shared/names.ts';
import { cleanUpClusters, givenCluster } from '../harness/given.ts';
import { labelsOf, podUids, relabel } from '../harness/restart-watch.ts';
import { needsSandbox, servePlugin } from '../harness/sandbox-powers.ts';
import { eventually, throughout } from '../harness/wait.ts';

const secret = (name, stringData) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData });
const [MAPPED, PLAIN, LATER] = ['truststore.secure_password', 'keystore.secure_password', 'secure_key_passphrase'].map(
  (key) => `reindex.ssl.${key}`,
);

describe('changes to a cluster of one node', () => {
  cleanUpClusters({ story: true });
  let cluster;
  const claim = () => cluster.get('persistentvolumeclaims', 'data-search-nodes-0');
  const inNode = (...command) => cluster.kubectl(['exec', 'search-nodes-0', '-c', 'opensearch', '--', ...command]);
  const expectTheDocuments = () => eventually('every document', async () => (await cluster.count('orders')) === 50);

  before(async () => {
    const settings = {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'words' },
      data: { 'synonyms.txt': 'sofa, couch' },
    };
    cluster = await givenCluster({
      secure: false,
      objects: [secret('mapped', { first: 'one' }), secret('plain', { [PLAIN]: 'two' }), settings],
    });
    await eventually('the client Service', () => cluster.call('GET', '/'));
    await cluster.createIndex('orders', { number_of_replicas: 1 }, { wait: false });
    await cluster.addDocuments('orders', 50);
  });

  it('rolls back a plugin that does not exist, quotes the cause, and leaves the spec alone (F10)', async () => {
    await cluster.patch({ general: { pluginsList: ['no-such-plugin'] } });
    await cluster.reports(/^Outage .*no writes until search-nodes-0 is back/);
    await cluster.reports(/^Stalled RolledBack.*no-such-plugin/);
    await cluster.until('full strength', ({ status }) => status.readyNodes === '1/1' && !status.rollout);
    await expectTheDocuments();
    expect((await cluster.resource()).spec.general.pluginsList).to.eql(['no-such-plugin']);
    expect((await cluster.condition('Stalled')).reason).to.equal('RolledBack');
  });

  it('restarts though a replica has nowhere to go (F1, F9), with a plugin, a keystore, a volume, containers and probes', async function () {
    needsSandbox(this);
    const plugin = await servePlugin();
    cluster.onDestroy(plugin.close);
    const busybox = (name, ...command) => ({ name, image: 'busybox:latest', imagePullPolicy: 'Never', command });
    await cluster.edit(({ general, nodePools: [nodes] }) => {
      general.pluginsList = [plugin.url];
      general.keystore = [
        { secret: { name: 'mapped' }, keyMappings: { first: MAPPED } },
        { secret: { name: 'plain' } },
      ];
      general.additionalVolumes = [
        { name: 'words', path: '/usr/share/opensearch/config/words', configMap: { name: 'words' } },
      ];
      general.additionalConfig['node.attr.label'] = 'second';
      nodes.initContainers = [busybox('before', 'true')];
      nodes.sidecarContainers = [busybox('beside', 'sh', '-c', 'trap exit TERM; sleep 9999 & wait')];
      nodes.probes = { readiness: { periodSeconds: 1 } };
    });
    await cluster.ready();

    await expectTheDocuments();
    expect(await labelsOf(cluster)).to.eql(['second']);
    expect((await cluster.call('GET', '/_cat/plugins?format=json')).map(({ component }) => component)).to.include(
      'opensearch-job-scheduler',
    );
    expect(await inNode('bin/opensearch-keystore', 'list'))
      .to.include(MAPPED)
      .and.include(PLAIN);
    const filter = [{ type: 'synonym', synonyms_path: 'words/synonyms.txt' }];
    const { tokens } = await cluster.call('POST', '/_analyze', { tokenizer: 'standard', filter, text: 'sofa' });
    expect(tokens.map(({ token }) => token)).to.eql(['sofa', 'couch']);
    const [{ spec, status }] = await cluster.pods();
    expect(spec.containers[0].readinessProbe.periodSeconds).to.equal(1);
    expect([...status.initContainerStatuses, ...status.containerStatuses].map(({ name }) => name)).to.include.members([
      'before',
      'beside',
    ]);
  });

  it('grows its claim while it is red (F21), with no restart', async () => {
    const before = await podUids(cluster);
    await cluster.createIndex('homeless', { 'routing.allocation.require._name': 'nobody' }, { wait: false });
    await cluster.reports(/^Ready ShardsUnassigned.*homeless/);
    await cluster.editPool('nodes', (nodes) => (nodes.diskSize = '2Gi'));
    await eventually('the claim to grow', async () => (await claim()).status.capacity.storage === '2Gi');
    await cluster.call('DELETE', '/homeless');
    await cluster.ready();
    const { spec } = await cluster.get('statefulsets', 'search-nodes');
    expect(spec.volumeClaimTemplates[0].spec.resources.requests.storage).to.equal('2Gi');
    expect(await podUids(cluster)).to.eql(before);
  });

  it('quotes why a cluster setting is refused, and warns of a disk that nears the flood stage', async () => {
    const watermark = { low: '900tb', high: '900tb' };
    await cluster.patch({ clusterSettings: { 'cluster.routing.allocation.disk': { watermark } } });
    await cluster.reports(/^Stalled SettingsRefused.*flood_stage/);
    await cluster.patch({ clusterSettings: { 'cluster.routing.allocation.disk.watermark.flood_stage': '200mb' } });
    await cluster.reports(/^DiskPressure .*search-nodes-0/);
    await cluster.patch({ clusterSettings: null });
    await cluster.stopsReporting(/^DiskPressure/);
  });

  it('takes no permit for a template that Kubernetes would refuse, and leaves a Service that copies its labels', async () => {
    const restarts = (await cluster.jobs('restart')).length;
    await cluster.kubectl(['expose', 'service', 'search', '--name=theirs']);
    await cluster.editPool('nodes', (nodes) => (nodes.affinity = { nodeAfinity: {} }));
    await cluster.reports(/^Stalled TemplateRefused.*nodeAfinity/);
    await cluster.editPool('nodes', (nodes) => delete nodes.affinity);
    await cluster.ready();
    expect(await cluster.jobs('restart')).to.have.length(restarts);
    expect(await cluster.get('services', 'theirs')).to.be.an('object');
  });

  it('changes nothing while paused, nor while its spec has a mistake that only the controller can see', async () => {
    const before = await podUids(cluster);
    await cluster.patch({ paused: true });
    await relabel(cluster, 'third');
    await cluster.until(
      'the pause',
      ({ status, metadata }) => status.phase === 'Paused' && status.observedGeneration === metadata.generation,
    );
    const maintenanceWindow = { schedule: '* * * * *', duration: '1h', timeZone: 'Europe/Atlantis' };
    await throughout(3, async () => expect((await cluster.status()).operation).to.equal(undefined));
    await cluster.patch({ paused: false, updateStrategy: { maintenanceWindow } });
    await cluster.reports(/^Stalled InvalidSpec.*timeZone/);
    await throughout(3, async () => expect(await cluster.status()).to.include({ health: 'yellow', phase: 'Paused' }));

    await relabel(cluster, 'second');
    await cluster.patch({ updateStrategy: null });
    await cluster.ready();
    expect(await podUids(cluster)).to.eql(before);
  });

  it('follows a changed keystore Secret', async function () {
    needsSandbox(this);
    await cluster.apply(secret('plain', { [LATER]: 'three' }));
    await cluster.reports(/^Reconciling /);
    await cluster.ready();
    expect(await inNode('bin/opensearch-keystore', 'list')).to.include(LATER);
  });

  it('returns once a keystore Secret that it could not start with is put back, though it cannot be drained (F9)', async function () {
    needsSandbox(this);
    await cluster.patch({ general: { drainDataNodes: true } });
    await cluster.apply(secret('plain', { 'no.such.secret': 'four' }));
    await cluster.reports(/^Stalled RolledBack.*no\.such\.secret/);
    const { failed } = (await cluster.status()).record;
    await eventually(
      'the earlier revision to crash on the same Secret',
      async () => {
        const [{ metadata, status }] = await cluster.pods();
        return (
          metadata.labels[labels.revision] !== failed.revision &&
          status.containerStatuses.some(({ restartCount }) => restartCount > 0)
        );
      },
      { seconds: 120 },
    );

    await cluster.kubectl(['patch', 'secret', 'plain', '--type=merge', '-p', '{"data":{"no.such.secret":null}}']);
    await cluster.ready({ patient: true });
    await expectTheDocuments();
  });

  it('hibernates with its volume kept, and wakes as the same cluster', async () => {
    const uuid = await cluster.uuid();
    await cluster.patch({ hibernate: true });
    await cluster.until('hibernation', ({ status }) => status.phase === 'Hibernated');
    await eventually('no pod to run', async () =>
      (await cluster.list('pods')).every(({ status }) => status.phase !== 'Running'),
    );
    expect((await claim()).status.phase).to.equal('Bound');

    await cluster.patch({ hibernate: false });
    await cluster.ready();
    await expectTheDocuments();
    expect(await cluster.uuid()).to.equal(uuid);
  });

  it('takes its volume along when deleted under deletionPolicy: Delete, but not while it is protected', async () => {
    await cluster.patch({ deletionProtection: true, deletionPolicy: 'Delete' });
    const refusal = await cluster.kubectl(['delete', 'opensearchcluster', 'search']).catch(({ message }) => message);
    expect(refusal).to.include('deletionProtection');
    for (const [deletionPolicy, owners] of [
      ['Delete', 1],
      ['Retain', 0],
      ['Delete', 1],
    ]) {
      await cluster.patch({ deletionProtection: false, deletionPolicy });
      await cluster.ready();
      expect((await claim()).metadata.ownerReferences ?? []).to.have.length(owners);
    }
    await cluster.kubectl(['delete', 'opensearchcluster', 'search']);
    await eventually('the claim to go', async () => !(await claim()));
  });
});
