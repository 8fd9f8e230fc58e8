import { expect } from 'chai';
import { networkPolicies } from '../../shared/kubernetes/kinds.ts';
import { labels } from '../../shared/names.ts';
import { change, example, get, kubernetes, namespace, runController, until } from './addons/given.ts';

describe('NetworkPolicies, by the controller with its shipped rights', () => {
  runController();

  it('stores NetworkPolicies that name who may come in, and never one that lets in all', async () => {
    await change({ dashboards: example.spec.dashboards, networkPolicy: example.spec.networkPolicy });
    const having = (key) => ({
      podSelector: { matchLabels: { [labels.cluster]: 'logs' }, matchExpressions: [{ key, operator: 'Exists' }] },
    });
    const rule = (from, ...ports) => ({ from, ports: ports.map((port) => ({ port, protocol: 'TCP' })) });
    const specOf = async (name) => (await get(networkPolicies, `logs-${name}`)).spec;
    const { clients, dashboardsClients } = example.spec.networkPolicy;
    const own = [
      rule([having(labels.pool), having(labels.operation)], 9200, 9300),
      rule([having(labels.dashboards)], 9200),
    ];
    const policyTypes = ['Ingress'];
    expect(await specOf('nodes')).to.eql({
      ...having(labels.pool),
      policyTypes,
      ingress: [...own, rule(clients, 9200)],
    });
    expect(await specOf('workers')).to.eql({ ...having(labels.operation), policyTypes });
    expect((await specOf('dashboards')).ingress).to.eql([rule(dashboardsClients, 5601)]);

    const remoteClusters = [{ ipBlock: { cidr: '192.0.2.0/24' } }];
    await change({ networkPolicy: { clients: [], dashboardsClients: null, remoteClusters } });
    expect((await specOf('nodes')).ingress).to.eql([...own, rule(remoteClusters, 9300)]);
    expect((await specOf('dashboards')).ingress).to.eql([rule([{ podSelector: {} }], 5601)]);

    await kubernetes.patch(networkPolicies, { name: 'logs-workers', namespace }, { spec: { ingress: [{}] } });
    await until('the repair', async () => !(await specOf('workers')).ingress);

    await change({ networkPolicy: { istioAmbient: true } });
    const cidrs = ['169.254.7.127/32', 'fd16:9254:7127:1337:ffff:ffff:ffff:ffff/128'];
    const probes = { from: cidrs.map((cidr) => ({ ipBlock: { cidr } })) };
    expect((await specOf('nodes')).ingress).to.eql([
      rule(own[0].from, 9200, 9300, 15008),
      rule(own[1].from, 9200, 15008),
      rule(remoteClusters, 9300, 15008),
      probes,
    ]);
    expect((await specOf('workers')).ingress).to.eql([probes]);
    expect((await specOf('dashboards')).ingress).to.eql([rule([{ podSelector: {} }], 5601, 15008), probes]);

    await change({ networkPolicy: { enable: false } });
    expect(await kubernetes.list(networkPolicies, namespace)).to.eql([]);
  });
});
