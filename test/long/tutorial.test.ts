import { expect } from 'chai';
import { ANY_DISK, cleanUpClusters, trackCluster } from '../harness/given.ts';
import { get } from '../harness/kubernetes.ts';
import { startReader, type Substitution } from '../harness/reader.ts';
import { green } from '../harness/restart-watch.ts';
import { needsSandbox } from '../harness/sandbox-powers.ts';
import { eventually } from '../harness/wait.ts';
import { blocksByHeading } from '../unit/docs/pages.ts';

const ZONES = ['zone-1', 'zone-2', 'zone-3'];

const ADDRESS = 'logs-external.search.svc';
const ASSIGN_ADDRESS = `kubectl wait --for=create service/logs-external
kubectl patch service logs-external --subresource=status -p '{"status": {"loadBalancer": {"ingress": [{"hostname": "${ADDRESS}"}]}}}'
`;

/** Everything in which the test departs from the page. */
const IN_THE_SANDBOX: Substitution[] = [
  // The sandbox has built the images, and has no registry.
  [/^ {2}docker .*/gm, '  true'],
  ['registry.example.com/', ''],
  ['newTag: 0.1.0', 'newTag: dev'],
  // The page tells its reader to put these in.
  ['zone-a, zone-b, zone-c', ZONES.join(', ')],
  ['storageClassName: nfs', 'storageClassName: standard'],
  // All nodes share the host's cores and disk.
  ['{ cpu: 1, memory: 4Gi }', '{ cpu: 50m, memory: 768Mi }'],
  ['  general:\n', `  general:\n    additionalConfig: ${JSON.stringify(ANY_DISK)}\n`],
  // The exporter cannot be downloaded. A plugin that the image has stands in for it, and so do the nodes' statistics.
  ['  general:\n', '  general:\n    monitoring: { pluginUrl: opensearch-security }\n'],
  ['_prometheus/metrics | grep cluster_status', '_nodes/stats/jvm?filter_path=_nodes'],
  // No load balancer runs. The Service's own name stands in for its address, which the certificate lacks until then.
  ['kubectl wait --for=condition=UrlReady', `${ASSIGN_ADDRESS}kubectl wait --for=condition=UrlReady`],
];

const countsIn = (output) => [...output.matchAll(/"count":(\d+)/g)].map(([, count]) => Number(count));

describe('docs/tutorial.md', () => {
  cleanUpClusters({ story: true });
  const sections = blocksByHeading('docs/tutorial.md');
  const followed = [];
  let cluster, reader;

  /** A test that follows one section of the page, and then checks the outcome. */
  function section(heading: string, check: (output: string) => unknown) {
    followed.push(heading);
    it(heading, async () => check(await reader.follow(sections.get(heading))));
  }
  const podUids = async () => (await cluster.pods()).map(({ metadata }) => metadata.uid);
  async function totals() {
    const { hits } = await cluster.call('GET', '/orders/_search');
    return Object.fromEntries(hits.hits.map(({ _id, _source }) => [_id, _source.total]));
  }
  const ORDERS = { 1: 12.5, 2: 40, 3: 7.25 };
  let pods;

  before(async function () {
    needsSandbox(this);
    expect(followed, 'the sections that have blocks').to.eql([...sections.keys()]);
    await eventually("an earlier run's namespace to be gone", async () => !(await get('', 'namespaces', 'search')));
    cluster = trackCluster('search', 'logs');
    reader = await startReader('default', IN_THE_SANDBOX);
  });
  after(() => reader?.close());

  section('1. Install the operator', (output) => expect(output).to.contain('successfully rolled out'));

  section('2. Create a cluster in three zones', async (output) => {
    expect(output).to.match(/^logs +green +3\/3 +3\.5\.0 +Running/m);
    const { nodes } = await cluster.call('GET', '/_nodes');
    expect(Object.values(nodes).map(({ attributes }) => attributes.zone)).to.have.members(ZONES);
    pods = await podUids();
  });

  section('3. Give an application its user', async (output) => {
    expect(countsIn(output)).to.eql([3]);
    expect(output).to.match(/indices:admin\/delete.*"status":403/);
    expect(await totals()).to.eql(ORDERS);
    const mounted = await cluster.kubectl(['exec', 'shop', '--', 'ls', '/bindings/opensearch']);
    expect(mounted.trim().split('\n').join(' ')).to.equal('ca.crt host password port provider type uri username');

    await cluster.createIndex('salaries', {});
    const auth = `shop:${await cluster.secret('shop-opensearch', 'password')}`;
    for (const [method, path, status] of [
      ['POST', '/orders/_search', 200],
      ['POST', '/salaries/_search', 403],
      ['POST', '/salaries/_doc', 403],
      ['PUT', '/mine', 403],
    ] as const) {
      expect((await cluster.request(method, path, {}, { auth })).status, `${method} ${path}`).to.equal(status);
    }
  });

  section('4. Back up the data', async () => {
    const { status } = await cluster.get('opensearchsnapshots', 'first');
    expect(status.verified).to.eql({ indices: 1, documents: 3 });
    expect((await cluster.resource()).spec.backup).to.include({ schedule: '0 2 * * *' });
  });

  section('5. Restore the data', async (output) => {
    expect(countsIn(output)).to.eql([2, 3]);
    expect(await totals()).to.eql(ORDERS);
    expect(await podUids(), 'no node has restarted so far').to.eql(pods);
  });

  section('6. Turn on monitoring, and watch the change', async (output) => {
    expect(output).to.match(/^logs +\w+ +2\/3 +3\.5\.0 +Updating/m);
    expect(output).to.not.match(/^logs +(red|\w+ +[01]\/3)/m);
    expect(new Set(output.match(/^\[pod\/logs-restart-\S+/gm)).size, 'restart Jobs with a log').to.be.at.least(3);
    expect(output).to.contain('{"_nodes":{"total":3,"successful":3,"failed":0}}');
    expect(output).to.match(/^opensearch_operator_cluster_backup_scheduled\{.*"logs".*\} 1$/m);
    expect(output).to.match(/^opensearch_operator_cluster_verified_backup_age_seconds\{.*"logs".*\} \d/m);

    const login = await Promise.all(
      ['username', 'password'].map((key) => cluster.secret('logs-security-monitoring', key)),
    );
    expect(await cluster.request('GET', '/orders/_search', undefined, { auth: login.join(':') })).to.include({
      status: 403,
    });
    const restarted = await podUids();
    expect(restarted.filter((uid) => !pods.includes(uid))).to.have.length(3);
    pods = restarted;
  });

  section('7. Give the cluster a URL', async (output) => {
    expect(output).to.include(`\nhttps://${ADDRESS}:9200\n`);
    expect(countsIn(output)).to.eql([3]);
    const { spec } = await cluster.get('services', 'logs-external');
    expect(spec.ports.map(({ port }) => port)).to.eql([9200]);
    expect(spec.loadBalancerSourceRanges).to.eql(['192.0.2.0/24']);
    expect(await podUids(), 'no node has restarted for the address').to.eql(pods);
  });

  section('8. Protect the cluster', async (output) => {
    expect(countsIn(output)).to.eql([3]);
    const { spec } = JSON.parse(await cluster.kubectl(['get', 'networkpolicy', 'logs-nodes', '-o', 'json']));
    const { labels } = (await cluster.get('pods', 'shop')).metadata;
    expect(spec.ingress.at(-1)).to.eql({
      from: [
        { podSelector: { matchLabels: { app: labels.app } } },
        { namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'monitoring' } } },
        { ipBlock: { cidr: '192.0.2.0/24' } },
      ],
      ports: [{ protocol: 'TCP', port: 9200 }],
    });
    const deletion = cluster.kubectl(['delete', 'opensearchcluster', 'logs', '--dry-run=server']);
    expect(await deletion.catch(({ message }) => message)).to.contain('deletionProtection');
    await green(cluster);
    expect(await podUids(), 'no node has restarted again').to.eql(pods);
    expect(await totals()).to.eql(ORDERS);
    await cluster.kubectl(['wait', '--for=condition=Ready', 'opensearchindex/orders', 'opensearchuser/shop']);
  });

  section('9. Go to production', async () => {
    expect(await get('', 'namespaces', 'search')).to.equal(undefined);
    expect(reader.unusedSubstitutions()).to.eql([]);
  });
});
