import { expect } from 'chai';
import { labels } from '../../../shared/names.ts';
import { everything, givenRevision, security } from './given.ts';

const podOf = (changes = {}, inputs = {}) => givenRevision(changes, inputs).template.spec;
const nodeOf = (changes = {}, inputs = {}) => podOf(changes, inputs).containers[0];
const settingsOf = (changes = {}) => JSON.parse(givenRevision(changes).configMap.data['opensearch.yml']);
const variable = (container, name) => container.env.find((entry) => entry.name === name);

describe("a node's pod", () => {
  it('gets lists, numbers, booleans and "*" exactly as written (F15)', () => {
    const additionalConfig = {
      list: ['a', 'b'],
      none: [],
      number: 5,
      flag: false,
      star: '*',
      zeros: '007',
      text: 'a: "b"\n',
    };
    expect(settingsOf({ general: { additionalConfig } })).to.deep.include(additionalConfig);
  });

  it('is coordinating-only when its pool has no roles (F16)', () => {
    expect(settingsOf({ pool: { roles: [] } })['node.roles']).to.eql([]);
  });

  it('reads the initial managers at each start, if it is a manager', () => {
    const manager = { pool: { roles: ['master'] } };
    expect(variable(nodeOf(manager), 'INITIAL_MANAGERS').valueFrom.configMapKeyRef).to.eql({
      name: 'logs-bootstrap',
      key: 'initial-managers',
      optional: true,
    });
    expect(settingsOf(manager)).to.have.property('cluster.initial_cluster_manager_nodes');
    expect(settingsOf()).not.to.have.property('cluster.initial_cluster_manager_nodes');
  });

  it("keeps our labels and variables whatever the user's are", () => {
    const pool = {
      roles: ['cluster_manager'],
      labels: { team: 'a', [labels.client]: 'true', [labels.pool]: 'other' },
      env: [
        { name: 'POD_UID', value: 'x' },
        { name: 'A', value: 1 },
        { name: 'A', value: 2 },
      ],
    };
    const { metadata, spec } = givenRevision({ pool }).template;
    expect(metadata.labels)
      .to.include({ team: 'a', [labels.pool]: 'data' })
      .and.not.have.property(labels.client);
    expect(spec.containers[0].env.filter(({ name }) => ['POD_UID', 'A'].includes(name))).to.eql([
      { name: 'POD_UID', valueFrom: { fieldRef: { fieldPath: 'metadata.uid' } } },
      { name: 'A', value: '2' },
    ]);
  });

  it('keeps user 1000 on OpenShift with an official image, and leaves the user to it with another (I2)', () => {
    const ids = { runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000 };
    const onOpenShift = (general) => podOf({ general }, { openShift: true }).securityContext;
    expect(podOf({ general: { image: 'example/search:1' } }).securityContext).to.include(ids);
    for (const general of [
      {},
      { defaultRepo: 'mirror.example' },
      { image: 'a.example/opensearchproject/opensearch:3' },
    ])
      expect(onOpenShift(general)).to.include(ids);
    expect(onOpenShift({ image: 'example/search:1' })).not.to.have.any.keys(...Object.keys(ids));
  });

  it('shows the init container every volume at its declared path (F86)', () => {
    const prepare = podOf(everything).initContainers.at(-1);
    expect(prepare.volumeMounts.map(({ mountPath }) => mountPath)).to.include('/opt/opensearch/config/words');
  });

  it('is probed on its port if a variable may require a client certificate (F39)', () => {
    const name = 'plugins.security.ssl.http.clientauth_mode';
    const probeWith = (source) => nodeOf({ pool: { env: [{ name, ...source }] } }).readinessProbe;
    expect(probeWith({ value: 'REQUIRE' })).to.have.property('tcpSocket');
    expect(probeWith({ valueFrom: { secretKeyRef: { name: 'a', key: 'b' } } })).to.have.property('tcpSocket');
    expect(probeWith({ value: 'OPTIONAL' })).to.have.property('httpGet');
  });

  it('is probed without credentials, and killed only for a closed port', () => {
    const node = nodeOf(everything);
    expect(node.readinessProbe).to.deep.include({
      httpGet: { port: 'http', path: '/_plugins/_security/health', scheme: 'HTTPS' },
      periodSeconds: 7,
      failureThreshold: 5,
    });
    expect(nodeOf({}).readinessProbe).to.include({ periodSeconds: 1, timeoutSeconds: 5, failureThreshold: 5 });
    const patient = nodeOf({ pool: { probes: { readiness: { failureThreshold: 30 } } } });
    expect(patient.readinessProbe).to.include({ periodSeconds: 2, failureThreshold: 30 });
    expect([node.startupProbe.tcpSocket, node.livenessProbe.tcpSocket]).to.eql([
      { port: 'http' },
      { port: 'transport' },
    ]);
    expect(nodeOf({}, { security: { ...security, enabled: false } }).readinessProbe.httpGet.path).to.equal('/');
    const own = nodeOf({ pool: { probes: { readiness: { command: ['true'] } } } }).readinessProbe;
    expect(own)
      .to.deep.include({ exec: { command: ['true'] } })
      .and.not.have.property('httpGet');
  });

  it("mounts certificates under the home's config, and the user's volume in place of our /tmp", () => {
    const mounted = Object.fromEntries(nodeOf(everything).volumeMounts.map(({ mountPath, name }) => [mountPath, name]));
    expect(mounted).to.include({ '/opt/opensearch/config/tls/http': 'tls-http', '/tmp': 'scratch' });
  });

  it('has a directory of its own on a hostPath', () => {
    const { volume, template } = givenRevision({ pool: { persistence: { hostPath: { path: '/mnt/search' } } } });
    expect(volume).to.equal('hostPath:/mnt/search');
    expect(template.spec.containers[0].volumeMounts[0]).to.include({ name: 'data', subPathExpr: '$(NODE_DIRECTORY)' });
  });

  it('spreads over zones and forces them when asked', () => {
    expect(settingsOf(everything)).to.deep.include({
      'cluster.routing.allocation.awareness.attributes': 'zone',
      'cluster.routing.allocation.awareness.force.zone.values': ['a', 'b'],
    });
    expect(podOf(everything).topologySpreadConstraints[0].topologyKey).to.equal('topology.kubernetes.io/zone');
    expect(podOf()).not.to.have.property('topologySpreadConstraints');
  });
});
