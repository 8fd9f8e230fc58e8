import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect } from 'chai';
import { renderBudgets } from '../../controller/cluster/render/budgets.ts';
import { renderRevision } from '../../controller/cluster/render/revision.ts';
import { renderServices } from '../../controller/cluster/render/services.ts';
import { claimTemplate, readClaimTemplate, renderStatefulSet } from '../../controller/cluster/render/stateful-set.ts';
import { ignoredFields } from '../../shared/cluster/ignored.ts';
import { clusterSpec } from '../../shared/cluster/spec.ts';
import { API_VERSION, clusterLabels, labels } from '../../shared/names.ts';
import { startApiServer } from '../harness/api-server.ts';
import { everything, givenCluster, security } from '../unit/render/given.ts';

const path = (relative) => fileURLToPath(new URL(`../../${relative}`, import.meta.url));
const nodes = { component: 'nodes', replicas: 1, roles: ['cluster_manager', 'data'] };

const manifest = ({ name = 'logs', general = {}, pool = {}, ...rest }) => ({
  apiVersion: API_VERSION,
  kind: 'OpenSearchCluster',
  metadata: { name },
  spec: { general: { version: '3.5.0', ...general }, nodePools: [{ ...nodes, ...pool }], ...rest },
});

const pools = (count) => Array.from({ length: count }, (_, index) => ({ ...nodes, component: `p${index}` }));
const volume = (fields) => ({ general: { additionalVolumes: [{ name: 'extra', path: '/extra', ...fields }] } });

const mistakes = {
  'no manager role': [{ pool: { roles: ['data'] } }, /spec.nodePools: .*needs the role cluster_manager/],
  'no manager replica': [{ pool: { replicas: 0 } }, /spec.nodePools: .*at least one replica/],
  'a misspelt role': [{ pool: { roles: ['master', 'date'] } }, /roles\[1\]: Unsupported value: "date"/],
  'a misspelt field': [{ pool: { replica: 3 } }, /unknown field "spec.nodePools\[0\].replica"/],
  'duplicate pools': [{ nodePools: [nodes, nodes] }, /spec.nodePools\[1\]: Duplicate value/],
  'too many pools': [{ nodePools: pools(33) }, /spec.nodePools: Too many.*32/],
  'too many replicas': [{ pool: { replicas: 201 } }, /replicas.*200/],
  'the version "latest"': [{ general: { version: 'latest' } }, /spec.general.version: .*exact version/],
  'a version that YAML reads as a number': [{ general: { version: 3.5 } }, /spec.general.version/],
  'an old version': [{ general: { version: '2.9.0' } }, /spec.general.version: .*2.19.0 or later/],
  'a long name': [{ name: 'a'.repeat(40) }, /metadata.name may have at most 39/],
  'a name with a dot': [{ name: 'logs.eu' }, /metadata.name must begin with a letter and hold no dot/],
  'a long pool name': [{ pool: { component: 'p'.repeat(48) } }, /spec.nodePools: .*at most 52/],
  'a pool name in capitals': [{ pool: { component: 'Data' } }, /spec.nodePools\[0\].component/],
  'a long Service name': [{ general: { serviceName: 's'.repeat(58) } }, /spec.general.serviceName: .*at most 63/],
  'a pool named discovery': [{ pool: { component: 'discovery' } }, /spec.nodePools: .*discovery Service/],
  'the name of the discovery Service': [{ general: { serviceName: 'logs-discovery' } }, /serviceName: .*discovery/],
  'the transport port': [{ general: { httpPort: 9300 } }, /spec.general.httpPort: .*transport port/],
  'a disk in GB': [{ pool: { diskSize: '10GB' } }, /spec.nodePools\[0\].diskSize/],
  'an empty disk': [{ pool: { diskSize: '0Gi' } }, /diskSize: .*more than zero/],
  'memory in thousandths': [{ pool: { resources: { requests: { memory: '512m' } } } }, /requests.memory/],
  'two kinds of storage': [{ pool: { persistence: { pvc: {}, emptyDir: {} } } }, /persistence: .*only one of/],
  'two bounds on a budget': [{ pool: { pdb: { minAvailable: 1, maxUnavailable: 1 } } }, /pdb: .*only one of/],
  'a volume without a source': [volume({}), /additionalVolumes\[0\]: .*exactly one of/],
  'a volume named data': [volume({ name: 'data', emptyDir: {} }), /additionalVolumes\[0\].name: .*own volumes/],
  'a setting of ours': [
    { pool: { additionalConfig: { 'node.roles': ['data'] } } },
    /node.roles: .*use the pool's roles/,
  ],
  'a repository named by a pattern': [
    { general: { snapshotRepositories: [{ name: 'b*', type: 'fs' }] } },
    /snapshotRepositories\[0\].name/,
  ],
  'a secret in a repository': [
    { general: { snapshotRepositories: [{ name: 'b', type: 's3', settings: { secret_key: 'x' } }] } },
    /secret_key: .*general.keystore/,
  ],
  'a backup schedule with seconds': [{ backup: { repository: 'b', schedule: '0 0 2 * * *' } }, /schedule: .*five/],
  'a restore from a repository that is not listed': [
    { restoreFrom: { repository: 'b', snapshot: 's' } },
    /restoreFrom.repository: .*among general.snapshotRepositories/,
  ],
  'an exclusion': [
    { clusterSettings: { 'cluster.routing.allocation.exclude._name': 'a' } },
    /exclude._name: .*REST API/,
  ],
  'a pool named like the Service of Dashboards': [
    { pool: { component: 'dashboards' }, dashboards: { enable: true } },
    /spec.nodePools: .*named dashboards/,
  ],
  'a password among the settings of Dashboards': [
    { dashboards: { additionalConfig: { 'opensearch.password': 'x' } } },
    /use opensearchCredentialsSecret/,
  ],
  'a password that would become a flag': [
    { dashboards: { env: [{ name: 'OPENSEARCH_PASSWORD', value: 'x' }] } },
    /dashboards.env: .*process list/,
  ],
  'gRPC before it exists': [
    { general: { version: '2.19.1', grpc: { enable: true } }, security: { enabled: false } },
    /grpc: .*3.2.0 or later/,
  ],
  'gRPC that would bypass security': [
    { general: { version: '3.4.0', grpc: { enable: true } } },
    /grpc: .*authenticate no gRPC call/,
  ],
  'gRPC on the HTTP port': [{ general: { grpc: { enable: true, port: 9200 } } }, /grpc.port: .*neither the HTTP/],
  'a peer that names nobody': [{ networkPolicy: { clients: [{}] } }, /clients\[0\]: .*either ipBlock/],
  'a misspelt selector': [
    { networkPolicy: { clients: [{ podSelector: { app: 'shop' } }] } },
    /unknown field .*podSelector.app/,
  ],
  "NetworkPolicies on the host's network": [
    { general: { hostNetwork: true }, networkPolicy: { enable: true } },
    /networkPolicy: .*hostNetwork/,
  ],
  'a duration without a unit': [{ updateStrategy: { rejoinTimeout: '10' } }, /spec.updateStrategy.rejoinTimeout/],
  'a schedule in words': [
    { updateStrategy: { maintenanceWindow: { schedule: 'every night', duration: '1h' } } },
    /maintenanceWindow.schedule: .*five fields/,
  ],
};

const untidy = `
apiVersion: ${API_VERSION}
kind: OpenSearchCluster
metadata: { name: untidy }
spec:
  bootstrap: { resources: { requests: { memory: 1Gi } } }
  confMgmt: { smartScaler: true }
  dashboards: { enable: true, replicas: 1 }
  security:
    config:
  general:
    version: 2.19.1
    setVMMaxMapCount: true
    additionalConfig:
      a.list: [x, y1]
      a.number: 0.5
      a.flag: true
      a.star: '*'
      nested: { key: 1 }
  nodePools:
    - component: nodes
      replicas: 3
      diskSize: 30
      roles: [master, data]
      jvm:
      env: [{ name: DEBUG, value: true }]
      resources: { requests: { cpu: 0.5, memory: 2147483648 }, limits: }
`;

describe('an OpenSearchCluster on a real API server', function () {
  this.timeout(180_000);
  let server;
  const send = async (args, input?) => JSON.parse(await server.kubectl([...args, '-o', 'json'], { input }));
  const tryOut = (input) => send(['create', '--dry-run=server', '-f', '-'], input);
  const refusal = (attempt) => attempt.then(() => 'accepted', String);

  before(async () => {
    server = await startApiServer();
    await server.kubectl(['apply', '-k', path('crds')]);
    await server.kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
  });
  after(() => server?.stop());

  for (const [mistake, [changes, message]] of Object.entries(mistakes)) {
    it(`is refused for ${mistake}`, async () => {
      expect(await refusal(tryOut(manifest(changes)))).to.match(message);
    });
  }

  it('is accepted at every limit', async () => {
    const nodePools = [...pools(31), { ...nodes, component: 'p'.repeat(12), replicas: 200 }];
    const { spec } = await tryOut(
      manifest({ name: 'a'.repeat(39), general: { serviceName: 's'.repeat(50) }, nodePools }),
    );
    expect(spec.nodePools).to.have.length(32);
  });

  for (const example of readdirSync(path('deploy/examples')).filter((name) => name.endsWith('.yaml'))) {
    it(`is accepted and understood in the example ${example}`, async () => {
      const { spec } = await send(['create', '--dry-run=server', '-f', path(`deploy/examples/${example}`)]);
      expect(ignoredFields(clusterSpec.parse(spec))).to.eql([]);
    });
  }

  it('is accepted as people really type it', async () => {
    const { general, nodePools } = clusterSpec.parse((await tryOut(untidy)).spec);
    expect(general.additionalConfig).to.eql({
      'a.list': ['x', 'y1'],
      'a.number': 0.5,
      'a.flag': true,
      'a.star': '*',
      'nested.key': 1,
    });
    expect(nodePools[0]).to.deep.include({
      diskSize: '30Gi',
      roles: ['cluster_manager', 'data'],
      env: [{ name: 'DEBUG', value: 'true' }],
      resources: { requests: { cpu: '0.5', memory: '2147483648' } },
    });
  });

  it('keeps its Service and port, and may take back a version', async () => {
    const apply = (general) => refusal(send(['apply', '-f', '-'], manifest({ general })));
    expect(await apply({})).to.equal('accepted');
    expect(await apply({ serviceName: 'other' })).to.match(/spec.general.serviceName: .*cannot change/);
    expect(await apply({ httpPort: 9201 })).to.match(/spec.general.httpPort: .*cannot change/);
    expect(await apply({ serviceName: 'logs', version: '2.19.1' })).to.equal('accepted');
  });

  it('may start from a snapshot only when it is created', async () => {
    const general = { snapshotRepositories: [{ name: 'b', type: 's3', settings: { compress: true } }] };
    const apply = (name, snapshot?) => {
      const restoreFrom = snapshot && { repository: 'b', snapshot };
      return refusal(send(['apply', '-f', '-'], manifest({ name, general, restoreFrom })));
    };
    for (const snapshot of ['misspelt', 'nightly', undefined])
      expect(await apply('new', snapshot)).to.equal('accepted');
    expect(await apply('new', 'nightly')).to.match(/spec.restoreFrom: .*only for a new cluster/);
  });

  it('shows its status in columns', async () => {
    await send(['apply', '-f', '-'], manifest({ name: 'shown' }));
    const status = { health: 'green', readyNodes: '3/3', version: '3.5.0', phase: 'Running', operation: 'drain' };
    await send([
      'patch',
      'opensearchcluster',
      'shown',
      '--subresource=status',
      '--type=merge',
      '-p',
      JSON.stringify({ status }),
    ]);
    expect(await server.kubectl(['get', 'opensearchcluster', 'shown'])).to.match(
      /NAME +HEALTH +NODES +VERSION +PHASE +OPERATION +AGE\nshown +green +3\/3 +3.5.0 +Running +drain/,
    );
  });

  describe('rendered into a restricted namespace', () => {
    const cluster = givenCluster(everything);
    const [data] = cluster.spec.nodePools;
    const apply = (...items) => send(['apply', '--server-side', '-f', '-'], { apiVersion: 'v1', kind: 'List', items });
    const revisionOf = (pool) =>
      renderRevision(cluster, pool, { security, clusterDomain: 'cluster.local', followed: {} });
    const pod = (name, { metadata, spec }) => ({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { ...metadata, name, namespace: 'search' },
      spec: { ...spec, volumes: [...spec.volumes, { name: 'data', persistentVolumeClaim: { claimName: name } }] },
    });

    async function selectedBy({ matchLabels, matchExpressions = [] }) {
      const selector = [
        ...Object.entries(matchLabels).map((pair) => pair.join('=')),
        ...matchExpressions.map(({ key, operator, values }) =>
          values ? `${key} ${operator.toLowerCase()} (${values})` : key,
        ),
      ];
      const { items } = await send(['get', 'pods', '-n', 'search', '-l', selector.join()]);
      return items.map(({ metadata }) => metadata.name).join();
    }

    before(async () => {
      const restricted = { 'pod-security.kubernetes.io/enforce': 'restricted' };
      await apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'search', labels: restricted } });
      const worker = {
        ...revisionOf(data).template,
        metadata: { labels: { ...clusterLabels('logs'), [labels.operation]: 'observe' } },
      };
      await apply(
        pod('worker', worker),
        ...cluster.spec.nodePools.map((pool) => pod(pool.component, revisionOf(pool).template)),
      );
    });

    it('has its pods admitted, unless the spec asks for more', async () => {
      expect(await selectedBy({ matchLabels: clusterLabels('logs') })).to.equal('data,managers,worker');
      const { template } = revisionOf({
        ...data,
        initContainers: [{ name: 'root', image: 'busybox', securityContext: { runAsUser: 0 } }],
      });
      expect(await refusal(tryOut(pod('root', template)))).to.contain('violates PodSecurity');
    });

    it('gets back the claim template that it asked for, and applies again without a write', async () => {
      const revision = revisionOf(data);
      const objects = [
        renderStatefulSet(cluster, revision, { replicas: 2, claim: claimTemplate(data) }),
        revision.configMap,
      ];
      const [stored] = (await apply(...objects)).items;
      expect(readClaimTemplate(stored))
        .to.eql(claimTemplate(data))
        .and.include({ size: '1536Mi', storageClass: 'fast' });
      expect((await apply(...objects)).items[0].metadata.resourceVersion).to.equal(stored.metadata.resourceVersion);
    });

    it('keeps clients off dedicated managers and workers', async () => {
      const { items } = await apply(...renderServices(cluster, { pools: ['data', 'managers'], onlyManagers: false }));
      const selected = await Promise.all(
        items.map(async ({ metadata, spec }) => [metadata.name, await selectedBy({ matchLabels: spec.selector })]),
      );
      expect(Object.fromEntries(selected)).to.eql({
        logs: 'data',
        'logs-discovery': 'managers',
        'logs-data': 'data',
        'logs-managers': 'managers',
      });
      const [client] = renderServices(cluster, { pools: [], onlyManagers: true });
      expect(await selectedBy({ matchLabels: client.spec.selector })).to.equal('managers');
    });

    it('puts each node under exactly one budget, and closes both while we disrupt', async () => {
      const budgets = async (state) => (await apply(...renderBudgets(cluster, state))).items.map(({ spec }) => spec);
      const [ours, own] = await budgets({ open: true, disrupting: false });
      expect([await selectedBy(ours.selector), await selectedBy(own.selector)]).to.eql(['managers', 'data']);
      expect([ours.maxUnavailable, own.minAvailable]).to.eql([1, '50%']);
      const closed = await budgets({ open: false, disrupting: true });
      expect(closed.map(({ maxUnavailable }) => maxUnavailable)).to.eql([0, 0]);
    });
  });
});
