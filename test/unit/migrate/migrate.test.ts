import { spawnSync } from 'node:child_process';
import { expect } from 'chai';
import { API_VERSION } from '../../../shared/names.ts';
import { pluginPath } from '../../harness/plugin.ts';
import { migrated, sample, samplePath, theirs } from './given.ts';

const older = 'opensearch.opster.io/v1';
const tls = { http: { generate: true }, transport: { generate: true } };

describe('migrate', () => {
  it('changes only the lines that it must, and keeps every comment', () => {
    const before = sample('written.yaml');
    const { yaml, notes } = migrated(before);
    const expected = before
      .replace(older, API_VERSION)
      .replace('    config:\n', '')
      .replace('generate: true\n', 'generate: true\n        enableHotReload: false\n')
      .replace('perNode: true\n', 'perNode: true\n    audit: Index\n');
    expect(yaml).to.equal(expected);
    expect(notes).to.match(/^in.yaml:2 OpenSearchCluster shop\n/);
    for (const field of ['confMgmt', 'general.vendor']) expect(notes).to.contain(`spec.${field}: has no effect: `);
  });

  it('reads the line ends of any system alike', () => {
    const text = sample('written.yaml');
    for (const end of ['\r\n', '\r']) expect(migrated(text.replaceAll('\n', end))).to.eql(migrated(text));
  });

  it('leaves its own output, and objects of other kinds, as they are', () => {
    const secret = '---\n# Not ours.\napiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  pin: "007"\n';
    const { yaml } = migrated(sample('written.yaml') + secret);
    expect(yaml.endsWith(secret)).to.equal(true);
    expect(migrated(yaml)).to.include({ yaml, notes: '' });
  });

  it('turns an exported List, in JSON, into YAML without what the server added', () => {
    const { yaml, read, objects } = migrated(sample('exported.json'));
    expect(yaml).not.to.match(/^\{/);
    expect(read).to.eql(objects);
    expect(read[0]).to.have.keys('apiVersion', 'kind', 'metadata', 'spec');
    expect(read[0].metadata).to.eql({ name: 'logs', namespace: 'default', annotations: { team: 'no' } });
    expect(read[0].spec.nodePools[0]).not.to.have.property('diskSize');
    expect(read[0].spec.general).not.to.have.property('opensearchHome');
  });

  it('renames the group of a list of one kind', () => {
    const list = {
      ...JSON.parse(sample('exported.json')),
      apiVersion: 'opensearch.org/v1',
      kind: 'OpenSearchClusterList',
    };
    expect(migrated(JSON.stringify(list)).yaml).not.to.contain('opensearch.org');
  });

  it('keeps the comments beside what it removes or fills', () => {
    const { yaml, spec } = migrated(`${theirs()}  security: # to do\n# as of March\nstatus: {} # all well\n`);
    expect(spec.security).to.eql({ enabled: false });
    for (const comment of ['# to do', '# as of March', '# all well']) expect(yaml).to.contain(comment);
  });

  it('prints numbers and booleans as they were typed, and quotes those that are meant as text', () => {
    const text = theirs({
      general: {
        drainDataNodes: 'YES',
        additionalVolumes: [{ name: 'keys', path: '/keys', secret: { secretName: 'keys', defaultMode: 'OCTAL' } }],
        additionalConfig: { 'node.attr.build': 'DECIMAL', 'node.attr.since': '2024-01-02', 'node.attr.at': '1:30' },
      },
      pool: { component: 7, labels: { country: 'no' } },
    });
    const { yaml, spec } = migrated(text.replace('OCTAL', '0440').replace('DECIMAL', '1.10'));
    expect(yaml).to.contain('defaultMode: 0440').and.contain('drainDataNodes: YES');
    expect(spec.general.additionalVolumes[0].secret.defaultMode).to.equal(0o440);
    expect(Object.values(spec.general.additionalConfig)).to.eql(['1.10', '2024-01-02', '1:30']);
    expect(spec.nodePools[0]).to.deep.include({ component: '7', labels: { country: 'no' } });
  });

  describe('with aliases', () => {
    const shared = (more) =>
      theirs({ nodePools: 'POOLS' } as object).replace(
        'POOLS',
        `\n    - &pool {component: a, replicas: 1, roles: [master], ${more}}\n    - <<: *pool\n      component: b\n      jvm: -Xmx2g`,
      );

    it('keeps them where nothing in them changes', () => {
      const { yaml, spec } = migrated(shared('diskSize: 5Gi'));
      expect(yaml).to.contain('<<: *pool');
      expect(spec.nodePools[1]).to.include({ component: 'b', diskSize: '5Gi' });
    });

    it('writes them out where a change to one user would reach another', () => {
      const { spec, notes } = migrated(shared('resources: {limits: {memory: 4Gi}}, labels: {build: 1.10}'));
      expect(spec.nodePools.map(({ jvm }) => jvm)).to.eql(['-Xms512M -Xmx512M', '-Xmx2g']);
      expect(spec.nodePools[1]).to.deep.include({ roles: ['master'], labels: { build: '1.10' } });
      expect(notes).to.contain('aliases are written out');
    });
  });

  describe('writes out the defaults that differ:', () => {
    it('security is off without HTTP TLS', () => {
      expect(migrated(theirs()).spec.security).to.eql({ enabled: false });
      expect(migrated(theirs()).notes).to.contain('no TLS and no passwords');
      expect(migrated(theirs({ security: { tls: { transport: tls.transport } } })).spec.security.enabled).to.equal(
        false,
      );
      expect(migrated(theirs({ security: { tls } })).spec.security).to.eql({ tls, audit: 'Index' });
    });

    it('but never by a guess: the older group ran with demo certificates', () => {
      const { spec, notes } = migrated(theirs({ apiVersion: older }));
      expect(spec).not.to.have.property('security');
      expect(notes).to.contain('spec.security: stays on');
    });

    it('security is off where a setting or a variable turned it off', () => {
      const general = { additionalConfig: { 'plugins.security.disabled': 'true' } };
      const pool = { env: [{ name: 'DISABLE_SECURITY_PLUGIN', value: 'true' }] };
      for (const way of [{ general }, { pool }])
        expect(migrated(theirs({ apiVersion: older, ...way })).spec.security).to.eql({ enabled: false });
    });

    it('users of a secured Dashboards start in the global tenant', () => {
      const preferred = 'opensearch_security.multitenancy.tenants.preferred';
      const withDashboards = (security, additionalConfig?) =>
        migrated(theirs({ security, dashboards: { enable: true, additionalConfig } }));
      const { spec, notes } = withDashboards({ tls });
      expect(spec.dashboards.additionalConfig).to.eql({ [preferred]: '[Global, Private]' });
      expect(notes).to.contain('they start in a private one');
      expect(withDashboards({}).spec.dashboards).to.eql({ enable: true });
      for (const own of [{ [preferred]: '[Private]' }, { 'opensearch_security.multitenancy.enabled': 'false' }])
        expect(withDashboards({ tls }, own).spec.dashboards.additionalConfig).to.eql(own);
    });

    it('a probe waits as long as it did', () => {
      const probes = {
        startup: { failureThreshold: 30 },
        readiness: { periodSeconds: 5 },
        liveness: { timeoutSeconds: 9 },
      };
      expect(migrated(theirs({ pool: { probes } })).spec.nodePools[0].probes).to.eql({
        startup: { failureThreshold: 30, periodSeconds: 20 },
        readiness: { periodSeconds: 5, failureThreshold: 5 },
        liveness: { timeoutSeconds: 9 },
      });
    });

    it('pods keep the labels that a selector in the input asks for', () => {
      const service =
        '---\napiVersion: v1\nkind: Service\nspec:\n  selector:\n    opster.io/opensearch-nodepool: "no"\n';
      const { spec } = migrated(theirs({ pool: { component: 'NAME' } }).replace('NAME', '"no"') + service);
      expect(spec.nodePools[0].labels).to.eql({ 'opster.io/opensearch-nodepool': 'no' });
    });

    it('an object is taken over only where an export shows that the other operator made it', () => {
      const tenant =
        'apiVersion: opensearch.org/v1\nkind: OpensearchTenant\nmetadata: {name: a}\nspec:\n  description:\n  opensearchCluster: {name: logs}\n';
      const adopts = (status) => migrated(tenant + status).spec.adoptExisting;
      expect(['status: {state: CREATED}', 'status: {state: IGNORED}', ''].map(adopts)).to.eql([
        true,
        undefined,
        undefined,
      ]);
    });

    it('an empty storage class is the default one, in the older group', () => {
      const pool = { persistence: { pvc: { storageClass: '' } } };
      expect(migrated(theirs({ apiVersion: older, pool })).spec.nodePools[0].persistence).to.eql({ pvc: {} });
      expect(migrated(theirs({ pool })).spec.nodePools[0]).to.deep.include(pool);
    });
  });

  it('lists setVMMaxMapCount, and does not write it out', () => {
    const { yaml, notes } = migrated(theirs());
    expect(notes).to.contain('spec.general.setVMMaxMapCount: has no effect: no container is privileged');
    expect(yaml).not.to.contain('setVMMaxMapCount');
    expect(migrated(theirs({ general: { setVMMaxMapCount: false } })).notes).not.to.contain('setVMMaxMapCount');
  });

  it('lists what no field can make the same', () => {
    const probes = { readiness: { command: ['cat', '/mnt/admin-credentials/username'] } };
    const pool = { probes, persistence: { hostPath: { path: '/data' } } };
    const { notes } = migrated(theirs({ pool, general: { serviceAccount: 's3' }, security: { tls } }));
    expect(notes)
      .to.contain('spec.nodePools[0].persistence.hostPath: each node keeps its data in')
      .and.contain('spec.nodePools[0].probes.readiness.command[1]: names a file that only the other operator mounts')
      .and.contain('spec.general.serviceAccount: its token is not mounted')
      .and.contain('spec.security.tls.http: the certificate is now renewed');
  });

  const invalid = {
    'an old version': [theirs({ general: { version: '2.14.0' } }), /version: 2.14.0 is older than 2.19.0. Upgrade/],
    'half a version': [theirs().replace('3.5.0', '2.20'), /version: "2.20" is not an exact version/],
    'a misspelt field': [
      theirs({ pool: { disksize: '5Gi' } }),
      /nodePools\[0\].disksize: no field .* Write "diskSize"/,
    ],
    'a misplaced field': [`${theirs()}nodePools: []\n`, /: nodePools: no field has that name/],
    'misspelt metadata': [theirs().replace('metadata:', 'metadata:\n  namspace: a'), /metadata.namspace: no field/],
    'a misspelt List': [sample('exported.json').replace('List', 'list'), /kind: must be List around items, not "list"/],
    'a missing field': [
      theirs({ pool: { roles: null } }),
      /in.yaml:1 OpenSearchCluster logs: spec.nodePools\[0\].roles: is needed/,
    ],
    'an unknown role': [theirs({ pool: { roles: ['master', 'data_hot'] } }), /roles\[1\]: "data_hot" cannot be used/],
    'a number in quotes': [theirs({ pool: { replicas: '1' } }), /replicas: "1" .* Write it without quotes/],
    'a no-break space': [theirs().replace('kind: ', 'kind:\u00a0'), /line 2 has a no-break space/],
    'no manager': [theirs({ pool: { roles: ['data'] } }), /one pool needs the role cluster_manager/],
    'a long name': [theirs({ name: 'a'.repeat(40) }), /metadata.name: may have at most 39/],
    'a setting of ours': [theirs({ general: { additionalConfig: { 'node.roles': 'data' } } }), /use the pool's roles/],
    'another version of the group': [theirs({ apiVersion: 'opensearch.org/v2' }), /"opensearch.org\/v2" is neither/],
    'an unknown kind': [
      theirs().replace('OpenSearchCluster', 'OpensearchCluster'),
      /kind: is none of OpenSearchCluster/,
    ],
    'no kind': [theirs().replace('kind:', 'Kind:'), /kind: is needed/],
    'nothing to migrate': ['apiVersion: v1\nkind: Secret\n', /holds no manifest of opensearch.org/],
    'a key given twice': [`${theirs()}kind: Other\n`, /unique at line/],
  };
  for (const [input, [text, message]] of Object.entries(invalid)) {
    it(`refuses ${input}, and names the cause`, () => {
      expect(() => migrated(text)).to.throw(message);
    });
  }

  describe('as a command', () => {
    const run = (args, input?) =>
      spawnSync(process.execPath, [pluginPath(), 'migrate', ...args], {
        input,
        encoding: 'utf8',
      });

    it('prints manifests on standard output, and its notes on standard error', () => {
      const { status, stdout, stderr } = run(['-f', samplePath('written.yaml'), '-f', '-'], sample('exported.json'));
      expect(status).to.equal(0);
      expect(migrated(stdout).read.map(({ metadata }) => metadata.name)).to.eql(['shop', 'logs']);
      expect(stderr).to.contain('standard input:').and.contain('setVMMaxMapCount');
    });

    it('keeps a long number of another kind of object in YAML, and refuses to round it for JSON', () => {
      const input = `${theirs()}---\n{apiVersion: example.org/v1, kind: Widget, spec: {id: 1234567890123456789}}`;
      expect(run(['-f', '-'], input).stdout).to.contain('id: 1234567890123456789');
      const { status, stdout, stderr } = run(['-f', '-', '-o', 'json'], input);
      expect({ status, stdout }).to.eql({ status: 1, stdout: '' });
      expect(stderr).to.contain('items.1.spec.id: a number beyond');
    }).timeout(90_000);

    it('prints nothing for input over its limits, or with one bad manifest', () => {
      const aliases = `a: &a [1]\nb: [${Array(101).fill('*a').join()}]\n`;
      const inputs = {
        'limit of 1048576 bytes': '#'.repeat(2 ** 20 + 1),
        'limit of 100 aliases': aliases,
        'older than': `${theirs()}---\n${theirs({ general: { version: '1.3.0' } })}`,
      };
      for (const [cause, input] of Object.entries(inputs)) {
        const { status, stdout, stderr } = run(['-f', '-'], input);
        expect({ status, stdout }).to.eql({ status: 1, stdout: '' });
        expect(stderr).to.contain(cause);
      }
    }).timeout(90_000);
  });
});
