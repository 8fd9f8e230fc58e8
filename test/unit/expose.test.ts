import { expect } from 'chai';
import { reconcileExpose } from '../../controller/addons/expose/reconcile.ts';
import { restartingFields } from '../../controller/cli/plan/changes.ts';
import { withoutSecrets } from '../../controller/cli/plan/secrets.ts';
import { clusterSpec } from '../../shared/api/cluster/spec.ts';

const clusterWith = (fields = {}) => ({
  name: 'logs',
  namespace: 'team',
  uid: 'uid',
  generation: 1,
  spec: clusterSpec.parse({
    general: { version: '3.5.0' },
    nodePools: [{ component: 'nodes', replicas: 1, roles: ['cluster_manager', 'data'] }],
    ...fields,
  }),
});

describe('spec.expose', () => {
  it('asks the API server nothing for a cluster that exposes nothing', async () => {
    const calls = [];
    const kubernetes = new Proxy({}, { get: (_client, verb) => async () => void calls.push(verb) });
    const context = { cache: { get: () => undefined }, kubernetes };
    const { conditions } = await reconcileExpose(context as never, clusterWith(), {});
    expect([calls, conditions]).to.eql([[], []]);
  });

  describe('in a preview', () => {
    async function restartsFor(fields, was: string[], is: string[]) {
      const exposing = (hosts) => clusterWith({ ...fields, expose: { api: { hosts, ingress: {} } } });
      const asked = { security: { loaded: 'digest' } };
      const { secure } = withoutSecrets(undefined, [{ asked }] as never, exposing(was).spec, () => {});
      const context = { follow: async () => ({ metadata: {} }) };
      const secured = await secure(context as never, exposing(is), undefined);
      return restartingFields('nodes', asked, { security: 'node' in secured && secured.node.restartKey });
    }
    const grpc = { general: { version: '3.5.0', grpc: { enable: true } } };

    it('restarts the nodes for a new host only if they cannot reload a generated certificate', async () => {
      const supplied = { ...grpc, security: { tls: { http: { secret: { name: 'own' } } } } };
      expect(await restartsFor(grpc, ['a'], ['a', 'b'])).to.eql(['expose.api.hosts']);
      expect(await restartsFor(grpc, ['a', 'b'], ['b', 'a'])).to.eql([]);
      expect(await restartsFor({}, ['a'], ['a', 'b'])).to.eql([]);
      expect(await restartsFor(supplied, ['a'], ['a', 'b'])).to.eql([]);
    });
  });
});
