import { expect } from 'chai';
import { stringify } from 'yaml';
import { migrated, sample, theirs } from './given.ts';

const tls = { http: { generate: true }, transport: { generate: true } };
const files = { securityConfigSecret: { name: 'files' } };
const secret = (stringData, metadata = {}) =>
  stringify({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'files', ...metadata }, stringData });
const withFiles = (config = {}, rest = {}) => theirs({ security: { tls, config: { ...files, ...config } }, ...rest });
const together = (...documents: string[]) => migrated(documents.join('---\n'));

describe('migrate keeps the meaning of', () => {
  describe('securityConfigSecret (F55):', () => {
    it('it refuses files with which the cluster would not start, and quotes none', () => {
      for (const [content, cause] of [
        [{ 'log4j.yml': 'a: CANARY' }, /would not start.*log4j.yml is none of/],
        [{ 'config.yml': 'config: [CANARY' }, /would not start.*config.yml is not valid YAML/],
      ] as const)
        expect(() => together(withFiles(), secret(content)))
          .to.throw(cause)
          .with.property('message')
          .that.does.not.include('CANARY');
    });

    it('it names a file that was skipped there, and one that is not mounted here', () => {
      const { notes } = together(
        withFiles(),
        secret({
          'roles.yaml': 'a: {}',
          'config.yml': 'config: { dynamic: { license: opensearch-security/ca.pem } }',
          'ca.pem': 'text',
          password: 'text',
        }),
      );
      expect(notes).to.include('roles.yaml is applied here').and.include('names the file ca.pem');
      expect(notes).not.to.include('file password');
    });

    it('it names a user whose hash the other operator replaced, unless this one does too', () => {
      const users = { 'internal_users.yml': '{ admin: { hash: a }, kibanaserver: { hash: b } }' };
      const named = (username, rest?) =>
        together(
          withFiles({ adminCredentialsSecret: { name: 'files' } }, rest),
          secret({ ...users, username }),
        ).notes.match(/(?<=replaced the hash of )\w+/g);
      expect(named('boss')).to.eql(['admin', 'kibanaserver']);
      expect(named('admin', { dashboards: { enable: true } })).to.equal(null);
    });

    it('it says so if the input lacks the Secret', () => {
      expect(migrated(withFiles()).notes).to.include('migrate has not checked its files');
    });
  });

  describe("the image's mappings (F56):", () => {
    const user = (spec = {}, metadata = {}) =>
      stringify({
        apiVersion: 'opensearch.org/v1',
        kind: 'OpensearchUser',
        metadata: { name: 'ada', ...metadata },
        spec: {
          opensearchCluster: { name: 'logs' },
          passwordFrom: { name: 'a', key: 'b' },
          backendRoles: ['readall', 'kibanauser', 'constructor'],
          ...spec,
        },
      });

    it('a user gets the roles that its backend roles had, wherever its cluster is in the input', () => {
      const cluster = theirs({ security: { tls } });
      expect(together(user(), cluster).spec.opendistroSecurityRoles).to.eql(['readall', 'kibana_user']);
      const { read } = together(withFiles(), user({ opendistroSecurityRoles: ['no', 'readall'] }), secret({}));
      expect(read[1].spec.opendistroSecurityRoles).to.eql(['no', 'readall', 'kibana_user']);
    });

    it('a user gets no role that it may not have had, but a note', () => {
      const elsewhere = theirs({ security: { tls } }).replace('metadata:', 'metadata:\n  namespace: other');
      for (const others of [[], [withFiles()], [elsewhere]]) {
        const { spec, notes } = together(user({}, { namespace: 'shop' }), ...others);
        expect(spec).not.to.have.property('opendistroSecurityRoles');
        expect(notes).to.include("gave readall and kibana_user to the user's backend roles, unless");
      }
    });

    it('a roles_mapping.yml replaced them all, including that of admin', () => {
      const beside = (mappings) => together(user(), withFiles(), secret({ 'roles_mapping.yml': mappings }));
      const { spec, notes } = beside('all_access: { users: [admin] }');
      expect(spec).not.to.have.property('opendistroSecurityRoles');
      expect(notes).not.to.match(/own_index|backend role/);
      expect(beside('readall: { users: [ada] }').notes).to.include('the backend role admin has all_access here');
    });

    it('the cluster has a note, for users that are declared elsewhere', () => {
      expect(migrated(theirs({ security: { tls } })).notes).to.match(/own_index to every user.*readall to readall/);
      expect(migrated(theirs()).notes).not.to.include('own_index');
    });
  });

  describe("a pool's own containers (F57):", () => {
    function converted(container, general = {}, list = 'initContainers') {
      const pool = { [list]: [{ name: 'mine', image: 'example.com/tool:1', ...container }] };
      const { spec, notes } = migrated(theirs({ pool, general }));
      return { context: spec.nodePools[0][list][0].securityContext, noted: notes.includes('runAsUser') };
    }
    const root = { context: { runAsUser: 0, runAsGroup: 0 }, noted: true };

    it('one that ran as root still does', () => {
      expect(converted({ command: ['sh', '-c', 'chown -R 1000 /data'] })).to.eql(root);
      expect(converted({ image: 'example.com:5000/library/busybox@sha256:0a', securityContext: null })).to.eql(root);
      expect(converted({ image: 'alpine:3' }, {}, 'sidecarContainers')).to.eql(root);
      expect(converted({}, { podSecurityContext: { runAsUser: 0 }, securityContext: { runAsUser: 1000 } })).to.eql(
        root,
      );
      expect(converted({ securityContext: { privileged: true, runAsGroup: 5 } }).context).to.eql({
        privileged: true,
        runAsGroup: 5,
        runAsUser: 0,
      });
    });

    it('one whose user is the same here stays as it is', () => {
      const same = { context: undefined, noted: false };
      expect(converted({ image: 'busybox' }, { podSecurityContext: { runAsUser: 2000 } })).to.eql(same);
      expect(converted({ image: 'opensearchproject/opensearch:3.5.0', command: ['chown'] })).to.eql(same);
      const securityContext = { runAsUser: 7 };
      expect(converted({ image: 'busybox', securityContext })).to.eql({ context: securityContext, noted: false });
    });

    it('one whose user is unknown gets a note, and never root', () => {
      const noted = { context: undefined, noted: true };
      expect(converted({})).to.eql(noted);
      expect(converted({ command: ['chown'] }, { podSecurityContext: { runAsNonRoot: true } })).to.eql(noted);
    });

    it('one with which Kubernetes would refuse the pod is refused', () => {
      expect(() => converted({ volumeMounts: [{ name: 'data' }, { name: 'http-cert' }] })).to.throw(
        /volumeMounts\[1\].name: the pod has no volume "http-cert"/,
      );
      expect(() => converted({ name: 'prepare-node' })).to.throw(/operator's own init container/);
    });
  });

  it('settings and volumes, by refusing those with which the operator would start no node', () => {
    const additionalVolumes = [{ name: 'mine', path: '/usr/share/opensearch/config', emptyDir: {} }];
    expect(() => migrated(theirs({ general: { additionalVolumes } }))).to.throw(/would hide the operator's settings/);
  });

  it('a cluster without HTTP TLS, and says that its password and certificates are unused (F60)', () => {
    const config = { adminCredentialsSecret: { name: 'admin' } };
    for (const http of [{ enabled: false }, undefined]) {
      const { notes } = migrated(theirs({ security: { config, tls: { ...tls, http } } }));
      for (const field of ['config.adminCredentialsSecret', 'tls.transport'])
        expect(notes).to.include(`spec.security.${field}: has no effect, because security is off and anybody`);
      expect(notes).not.to.include('renewed');
    }
    expect(migrated(theirs({ security: { config, tls } })).notes).not.to.include('security is off');
  });

  describe('empty keys (F61):', () => {
    it('it removes them, except inside a container', () => {
      const empty = JSON.stringify(migrated(sample('meanings.yaml')).read).match(/"[^"]+":null/g);
      expect(empty).to.eql(['"env":null']);
    });

    it('a merged value does not take the place of one', () => {
      const pools =
        '\n    - &a {component: a, replicas: 1, roles: [master], jvm: -Xmx1g}\n    - {<<: *a, component: b, jvm: }';
      const { spec } = migrated(theirs({ nodePools: 'POOLS' } as object).replace('POOLS', pools));
      expect(spec.nodePools.map(({ jvm }) => jvm)).to.eql(['-Xmx1g', undefined]);
    });
  });
});
