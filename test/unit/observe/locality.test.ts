import { mock } from 'node:test';
import { expect } from 'chai';
import { isLocal, withLocality } from '../../../controller/workloads/read/locality.ts';
import { ApiError } from '../../../shared/kubernetes/api.ts';

const within = (...nodeSelectorTerms) => ({ spec: { nodeAffinity: { required: { nodeSelectorTerms } } } });
const labelled = (key, operator = 'In') => ({ matchExpressions: [{ key, operator, values: ['a'] }] });

describe('a PersistentVolume', () => {
  it('is local if it is tied to a machine, under any driver', () => {
    const keys = [
      'kubernetes.io/hostname',
      'topology.topolvm.io/node',
      'openebs.io/nodename',
      'openebs.io/nodeid',
      'directpv.min.io/node',
    ];
    expect(keys.filter((key) => !isLocal(within(labelled(key))))).to.eql([]);
    expect(isLocal({ spec: { hostPath: { path: '/disk' } } })).to.equal(true);
    expect(isLocal({ spec: { local: { path: '/disk' } } })).to.equal(true);
    expect(isLocal(within({ matchFields: [{ key: 'metadata.name', operator: 'In', values: ['a'] }] }))).to.equal(true);
  });

  it('is not local if it is tied to a zone, kept from a machine, or reached from anywhere', () => {
    const keys = ['topology.kubernetes.io/zone', 'topology.ebs.csi.aws.com/zone', 'cloud.google.com/gke-nodepool'];
    expect(keys.filter((key) => isLocal(within(labelled(key))))).to.eql([]);
    expect(isLocal(within(labelled('kubernetes.io/hostname', 'NotIn')))).to.equal(false);
    expect(isLocal({ spec: { nfs: { server: 'files', path: '/' } } })).to.equal(false);
  });
});

describe("the locality of a node's claim", () => {
  beforeEach(() => mock.timers.enable({ apis: ['Date'] }));
  afterEach(() => mock.timers.reset());

  function given(answer, phase = 'Bound') {
    const claim = { spec: { volumeName: 'disk' } };
    const get = mock.fn(answer);
    const context = { cache: { get: () => claim }, kubernetes: { get } };
    const observed = { claims: [{ node: 'logs-data-0', phase }] };
    return {
      get: get.mock,
      local: async () =>
        (await withLocality(context, { name: 'logs', spec: { nodePools: [{ component: 'data' }] } }, observed))
          .claims[0].local,
    };
  }

  it('costs one request', async () => {
    const { get, local } = given(async () => ({ spec: { local: {} } }));
    expect(await local()).to.equal(true);
    mock.timers.tick(86_400_000);
    expect([await local(), get.callCount()]).to.eql([true, 1]);
  });

  it('is not asked before it has a volume', async () => {
    const { get, local } = given(async () => ({}), 'Restoring');
    expect([await local(), get.callCount()]).to.eql([undefined, 0]);
  });

  it('is unknown while the volume cannot be read, and is asked again after a minute', async () => {
    const { get, local } = given(() => Promise.reject(new ApiError(403, 'Forbidden.')));
    expect(await local()).to.equal('unknown');
    get.mockImplementation(async () => ({ spec: {} }));
    expect(await local()).to.equal('unknown');
    mock.timers.tick(60_000);
    expect(await local()).to.equal(false);
  });
});
