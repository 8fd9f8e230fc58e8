import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { parseAllDocuments } from 'yaml';
import { ignoredFields } from '../../../shared/api/cluster/ignored.ts';
import { clusterSpec } from '../../../shared/api/cluster/spec.ts';
import { API_VERSION } from '../../../shared/names.ts';
import { PROJECT } from '../../harness/process.ts';

const nodes = { component: 'nodes', replicas: 1, roles: ['cluster_manager', 'data'] };

export const manifest = ({ name = 'logs', general = {}, pool = {}, ...rest }) => ({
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
  'an empty disk': [{ pool: { diskSize: '0Gi' } }, /diskSize: .*should match/],
  'an empty disk with a fraction': [{ pool: { diskSize: '00.00e3' } }, /diskSize: .*should match/],
  'an empty disk as a number': [{ pool: { diskSize: 0 } }, /diskSize: .*greater than or equal to 1/],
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
  'an endless duration': [{ updateStrategy: { rejoinTimeout: '9999999999h' } }, /rejoinTimeout: .*at most 999999h/],
  'an endless duration in seconds': [
    { backup: { repository: 'b', retention: { maxAge: '99999999999s' } } },
    /maxAge: .*at most 999999h/,
  ],
  'a certificate that outlasts the limit': [
    { security: { tls: { http: { duration: '999999h1s' } } } },
    /http.duration: .*at most 999999h/,
  ],
  'an endless probe': [{ pool: { probes: { startup: { periodSeconds: 2 ** 31 } } } }, /periodSeconds.*2147483647/],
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

export function describeValidation({ kubectl, send, tryOut, refusal }) {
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

  for (const example of readdirSync(join(PROJECT, 'deploy/examples')).filter((name) => name.endsWith('.yaml'))) {
    it(`is accepted and understood in the example ${example}`, async () => {
      const file = join(PROJECT, 'deploy/examples', example);
      const stored = parseAllDocuments(await kubectl(['create', '--dry-run=server', '-o', 'yaml', '-f', file]));
      const { spec } = stored.map((one) => one.toJS()).find(({ kind }) => kind === 'OpenSearchCluster');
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
    const apply = (general) => refusal(send(['apply', '-f', '-'], manifest({ name: 'kept', general })));
    expect(await apply({})).to.equal('accepted');
    expect(await apply({ serviceName: 'other' })).to.match(/spec.general.serviceName: .*cannot change/);
    expect(await apply({ httpPort: 9201 })).to.match(/spec.general.httpPort: .*cannot change/);
    expect(await apply({ serviceName: 'kept', version: '2.19.1' })).to.equal('accepted');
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
    const condition = { message: '', observedGeneration: 1, lastTransitionTime: '2030-01-01T00:00:00Z' };
    const conditions = [
      { ...condition, type: 'Stalled', status: 'True', reason: 'Other' },
      { ...condition, type: 'Ready', status: 'False', reason: 'SettingsRefused' },
    ];
    const status = {
      health: 'green',
      readyNodes: '3/3',
      version: '3.5.0',
      phase: 'Running',
      operation: 'drain',
      conditions,
    };
    await send([
      'patch',
      'opensearchcluster',
      'shown',
      '--subresource=status',
      '--type=merge',
      '-p',
      JSON.stringify({ status }),
    ]);
    expect(await kubectl(['get', 'opensearchcluster', 'shown'])).to.match(
      /NAME +HEALTH +NODES +VERSION +PHASE +READY +REASON +OPERATION +AGE\nshown +green +3\/3 +3.5.0 +Running +False +SettingsRefused +drain/,
    );
  });
}
