import { expect } from 'chai';
import { linksOf } from '../../../controller/remotes/links.ts';
import { needsClientRole, withRemoteSettings } from '../../../controller/remotes/settings.ts';
import { probesOf, remoteStatus } from '../../../controller/remotes/status.ts';
import { conflictsIn } from '../../../controller/workloads/render/conflicts.ts';
import { renderNetworkPolicies } from '../../../controller/workloads/render/network-policies.ts';
import { clusterSpec } from '../../../shared/api/cluster/spec.ts';
import { DYNAMIC } from './given.ts';

const pools = (...roles: string[][]) =>
  roles.map((one, index) => ({ component: `p${index}`, replicas: 1, roles: one }));
const remoteClusters = [{ name: 'east', clusterRef: { name: 'logs' } }];

function clusterWith(fields = {}, general = {}) {
  const spec = { general: { version: '3.5.0', ...general }, nodePools: pools(['cluster_manager']), remoteClusters };
  return { name: 'search', namespace: 'prod', uid: 'uid', spec: clusterSpec.parse({ ...spec, ...fields }) };
}

const logs = { metadata: {}, spec: { general: { serviceName: 'db' }, allowRemoteClusters: [{ name: 'search' }] } };
const agreed = linksOf(clusterWith(), () => logs);
const address = 'db.prod.svc:9300';

describe('a link to a remote cluster', () => {
  it("sets the alias, and takes the user's settings of it away while the remote does not agree", () => {
    const given = { 'cluster.remote.east.skip_unavailable': true, 'cluster.remote.east2.seeds': ['a:9300'] };
    const ours = { 'cluster.remote.east.mode': 'proxy', 'cluster.remote.east.proxy_address': address };
    expect(withRemoteSettings(given, agreed)).to.eql({ ...given, ...ours });
    const leaving = linksOf(clusterWith(), () => ({ ...logs, metadata: { deletionTimestamp: 'now' } }));
    expect(withRemoteSettings(given, leaving)).to.eql({ 'cluster.remote.east2.seeds': ['a:9300'] });
  });

  it('reads the same whether the remote is absent or refuses', () => {
    const refusing = { ...logs, spec: { general: {} } };
    expect(linksOf(clusterWith(), () => refusing)).to.eql(linksOf(clusterWith(), () => undefined));
  });

  it('adds the client role to the pools behind the client Service', () => {
    const added = (cluster) => cluster.spec.nodePools.map((pool) => needsClientRole(cluster, pool));
    const nodePools = pools(['cluster_manager'], ['data'], [], ['data', 'remote_cluster_client']);
    expect(added(clusterWith({ nodePools }))).to.eql([false, true, true, false]);
    expect(added(clusterWith({ nodePools, remoteClusters: [] }))).to.eql([false, false, false, false]);
    expect(added(clusterWith())).to.eql([true]);
  });

  it('refuses what would contradict it', () => {
    const messages = (...args) =>
      conflictsIn(clusterWith(...args))
        .map(({ message }) => message)
        .join();
    const nodePools = pools(['cluster_manager', 'data'], ['search']);
    expect(messages({ clusterSettings: { 'cluster.remote.east.seeds': ['a:1'] } })).to.include('follows from');
    expect(messages({ nodePools })).to.include('can have no other');
    expect(messages({ nodePools }, { version: '2.19.1' })).to.equal('');
    const allowRemoteClusters = [{ name: 'west' }];
    expect(messages({ allowRemoteClusters }, { additionalConfig: { [DYNAMIC]: false } })).to.include('must be true');
  });

  it("opens the transport port to a caller's nodes, and to none of its other pods", () => {
    const allowRemoteClusters = [{ name: 'west' }, { name: 'far', caSecret: { name: 'ca' } }];
    const [nodes] = renderNetworkPolicies(clusterWith({ allowRemoteClusters, networkPolicy: { enable: true } }));
    const podSelector = {
      matchLabels: { 'opensearch-operator.io/cluster': 'west' },
      matchExpressions: [{ key: 'opensearch-operator.io/pool', operator: 'Exists' }],
    };
    const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': 'prod' } };
    expect(nodes.spec.ingress.at(-1)).to.eql({
      from: [{ podSelector, namespaceSelector }],
      ports: [{ protocol: 'TCP', port: 9300 }],
    });
  });

  it('is connected only while the observer says so of its present address', () => {
    const stateWith = (observation) => remoteStatus(agreed, observation).conditions[0];
    const formed = (fields) => ({
      state: 'formed',
      remotes: [{ ...probesOf(agreed)[0], outcome: 'answers', ...fields }],
    });
    expect(stateWith(formed({}))).to.include({ status: 'True', reason: 'Connected' });
    expect(stateWith(formed({ outcome: 'skipped' }))).to.include({ status: 'False', reason: 'RemoteUnreachable' });
    for (const observation of [undefined, { state: 'no-manager' }, formed({ address: 'old:9300' })])
      expect(stateWith(observation)).to.include({ status: 'False', reason: 'RemoteConnecting' });
  });
});
