import { expect } from 'chai';
import { reloads } from '../../../controller/security/mounts.ts';
import { conflictsIn, subjectsIn } from '../../../controller/workloads/render/conflicts.ts';
import { givenWorld } from '../security/given.ts';
import { givenCluster, givenRevision } from './given.ts';

const HTTPS = 'plugins.security.ssl.http.enabled';
const HOT_RELOAD = 'plugins.security.ssl.certificates_hot_reload.enabled';
const RELOAD_API = 'plugins.security.ssl_cert_reload_enabled';
const fromSecret = { valueFrom: { secretKeyRef: { name: 'settings', key: 'value' } } };

const setting = (key, value) => ({ general: { additionalConfig: { [key]: value } } });
const variable = (name, value) => ({ pool: { env: [{ name, ...(typeof value === 'string' ? { value } : value) }] } });
const volume = (path, source: object = { emptyDir: {} }) => ({
  general: { additionalVolumes: [{ name: 'mine', path, ...source }] },
});
const refusals = (changes, accepted?) =>
  conflictsIn(givenCluster(changes), accepted && subjectsIn(givenCluster(accepted))).map(
    ({ path, message }) => `${path.join('.')}: ${message}`,
  );

describe('a setting that would cut the Jobs off (F38)', () => {
  const fields = (value) => [
    ['general.additionalConfig', setting(HTTPS, value)],
    ['general.additionalConfig', setting('plugins.security', { ssl: { http: { enabled: value } } })],
    ['nodePools.0.additionalConfig', { pool: { additionalConfig: { [HTTPS]: value } } }],
    ['nodePools.0.env.0', variable(HTTPS, value)],
    ['nodePools.0.env.0', variable('OPENSEARCH_JAVA_OPTS', `-Xmx1g -D${HTTPS}=${value}`)],
    ['nodePools.0.jvm', { pool: { jvm: `-Dopensearch.${HTTPS}=${value}` } }],
    ['general.command', { general: { command: `./opensearch-docker-entrypoint.sh -E${HTTPS}=${value}` } }],
    ['general.command', { general: { command: `bin/opensearch -E "${HTTPS}=${value}"` } }],
  ];

  it('is refused once and by name, by whichever field it comes', () => {
    for (const [path, changes] of fields('false')) {
      expect(refusals(changes)).to.eql([
        `${path}: ${HTTPS} would cut the operator's Jobs off from the nodes: to turn TLS off, set spec.security.enabled to false`,
      ]);
    }
  });

  it("is accepted with the operator's value, and where security is off", () => {
    expect(fields('true').flatMap(([, changes]) => refusals(changes))).to.eql([]);
    expect(refusals({ ...setting(HTTPS, false), security: { enabled: false } })).to.eql([]);
  });

  for (const [key, bad, good] of [
    [HTTPS, fromSecret, ''],
    ['plugins.security.ssl_only', 'true', 'false'],
    ['plugins.security.disabled', 'true', 'false'],
    ['plugins.security.ssl.transport.enabled', 'false', 'true'],
    ['plugins.security.ssl.http.clientauth_mode', 'NONE', 'REQUIRE'],
    ['plugins.security.ssl.http.enabled_protocols', 'TLSv1.1', 'TLSv1.3'],
    ['plugins.security.ssl.http.pemcert_filepath', 'mine.crt', 'operator-security/http-tls.crt'],
    ['plugins.security.ssl.transport.keystore_filepath', 'mine.jks', ''],
    ['plugins.security.allow_default_init_securityindex', 'false', 'true'],
    ['plugins.security.authcz.admin_dn', 'CN=me', ''],
    [HOT_RELOAD, 'false', 'true'],
    ['http.type', 'netty4', 'reactor-netty4-secure'],
    ['http.port', '9201', '9200'],
    ['http.bind_host', '127.0.0.1', fromSecret],
    ['network.host', '_local_', '_local_,_site_'],
    ['node.name', 'mine', { valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }],
    ['network.publish_host', 'example.test', '$(POD_IP)'],
  ] as const) {
    it(`may be ${key}`, () => {
      expect(refusals(variable(key, bad)).join()).to.contain(`nodePools.0.env.0: ${key} `);
      expect(refusals(variable(key, good))).to.eql([]);
    });
  }

  it('stays accepted in a cluster that has it, unless no node can serve with it', () => {
    const own = setting('plugins.security.ssl.http.pemcert_filepath', 'mine.crt');
    expect(refusals({ ...own, pool: { replicas: 5 } }, own)).to.eql([]);
    expect(refusals(setting('plugins.security.ssl.http.pemcert_filepath', 'other.crt'), own)).to.have.length(1);
    const property = { pool: { jvm: `-D${HTTPS}=false` } };
    expect(refusals(property, property)).to.eql([]);
    expect(refusals(setting(HTTPS, false), setting(HTTPS, false))).to.have.length(1);
  });

  it('stays accepted in one pool, if the Jobs get through another', () => {
    const cluster = givenCluster(variable(HTTPS, 'false'));
    const [pool] = cluster.spec.nodePools;
    const twoPools = { ...cluster, spec: { ...cluster.spec, nodePools: [pool, { ...pool, component: 'b', env: [] }] } };
    expect([[], subjectsIn(twoPools)].map((tolerated) => conflictsIn(twoPools, tolerated).length)).to.eql([1, 0]);
  });
});

describe('an additional volume (F87)', () => {
  const HOME = '/usr/share/opensearch';

  for (const [path, advice] of [
    [`${HOME}/config/`, 'additionalConfig'],
    [`${HOME}//config/./opensearch.yml`, 'additionalConfig'],
    [`${HOME}/plugins`, 'general.pluginsList'],
    [`${HOME}/data`, 'persistence'],
    [`${HOME}/lib`, 'general.image'],
    ['/usr/share', 'general.image'],
    ['/opt', 'another path'],
    [`${HOME}/config/operator-security/http-ca.crt`, 'spec.security.tls'],
    [`${HOME}/config/opensearch-security`, 'securityConfigSecret'],
  ]) {
    it(`at ${path} is refused with what to use`, () => {
      expect(refusals(volume(path)).join())
        .to.match(/^general\.additionalVolumes\.0\.path: /)
        .and.contain(advice);
    });
  }

  it('is accepted anywhere else, and is checked against the home in the spec', () => {
    const paths = ['config/certs', 'config/jvm.options.d', 'config/log4j2.properties', 'plugins/mine', 'logs'];
    expect([...paths.map((path) => `${HOME}/${path}`), '/opt/op'].flatMap((path) => refusals(volume(path)))).to.eql([]);
    const { general } = volume('/search/config');
    expect(refusals({ general: { ...general, opensearchHome: '/search/' } })).to.have.length(1);
  });

  it('stays accepted over plugins/ in a cluster that has it, if it can hold the plugins', () => {
    const claim = volume(`${HOME}/plugins`, { persistentVolumeClaim: { claimName: 'plugins' } });
    const empty = volume(`${HOME}/plugins`);
    expect([refusals(claim, claim).length, refusals(empty, empty).length]).to.eql([0, 1]);
  });
});

describe("a default that conflicts with the user's setting (F39)", () => {
  let security;
  before(async () => (security = (await givenWorld().reconcile()).node));
  const settingsOf = (changes) => JSON.parse(givenRevision(changes, { security }).configMap.data['opensearch.yml']);
  const inEachField = (key, value) => [
    setting(key, value),
    { pool: { additionalConfig: { [key]: value } } },
    variable(key, value),
  ];

  it('turns hot reload off beside the reload API, so that renewals restart the nodes', () => {
    for (const changes of inEachField(RELOAD_API, 'true')) expect(reloads(givenCluster(changes))).to.equal(false);
    for (const changes of inEachField(RELOAD_API, 'false')) expect(reloads(givenCluster(changes))).to.equal(true);
  });

  it('restarts no cluster that already runs with both settings', () => {
    const general = { additionalConfig: { [RELOAD_API]: true, [HOT_RELOAD]: false } };
    expect(reloads(givenCluster({ general }))).to.equal(true);
  });

  for (const [theirs, value, ours] of [
    ['network.host', '_site_', 'network.bind_host'],
    [
      'transport.ssl.enforce_hostname_verification',
      'false',
      'plugins.security.ssl.transport.enforce_hostname_verification',
    ],
  ]) {
    it(`leaves out ${ours} beside ${theirs}`, () => {
      expect(settingsOf({})).to.have.property(ours);
      for (const changes of inEachField(theirs, value)) expect(settingsOf(changes)).not.to.have.property(ours);
    });
  }

  it('goes on listening on every address beside a loopback network.host that an earlier operator accepted', () => {
    expect(settingsOf(setting('network.host', 'localhost'))).to.include({ 'network.bind_host': '0.0.0.0' });
  });

  it("adds the user's admins and nodes to the operator's", () => {
    for (const key of ['plugins.security.authcz.admin_dn', 'plugins.security.nodes_dn']) {
      expect(refusals(setting(key, ['CN=me,O=us']))).to.eql([]);
      expect(settingsOf(setting(key, ['CN=me,O=us']))[key]).to.eql([...security.settings[key], 'CN=me,O=us']);
    }
  });
});

describe('memory that cannot hold the node (F47)', () => {
  const sized = (resources, jvm?) => ({ pool: { resources, jvm } });
  const limited = (memory, jvm?) => sized({ limits: { memory } }, jvm);

  it('is refused with both sizes', () => {
    for (const jvm of ['-Xmx4g', '-Xms4G', '-Xmx512m -Xmx4096m', '-Xmx4294967296'])
      expect(refusals(limited('1Gi', jvm)), jvm).to.eql([
        'nodePools.0.resources.limits.memory: is 1Gi, and cannot hold the heap of 4 GiB: raise it to twice the heap, or lower -Xmx',
      ]);
    expect(refusals(limited('1Gi', '-Xmx1g'))).to.have.length(1);
  });

  it('is refused without a unit, where it sizes the heap or limits the container', () => {
    expect(refusals(sized({ requests: { memory: 4 } })).join()).to.match(/requests.memory: is 4 .*with its unit/);
    expect(refusals(limited(4, '-Xmx1g')).join()).to.match(/limits.memory: is 4 .*with its unit/);
    expect(refusals(sized({ requests: { memory: 4 } }, '-Xmx1g'))).to.eql([]);
  });

  it('passes when it fits, or when the cluster has been running with it', () => {
    expect(refusals(limited('2Gi', '-Xmx4g -Xmx1g'))).to.eql([]);
    expect(refusals(limited('1Gi'))).to.eql([]);
    expect(refusals(limited('1Gi', '-Xmx1g'), limited('1Gi', '-Xmx1g'))).to.eql([]);
    expect(refusals(limited('1Gi', '-Xmx2g'), limited('1Gi', '-Xmx1g'))).to.have.length(1);
  });
});
