import { expect } from 'chai';
import { markOf, obstacleTo } from '../../../controller/workloads/read/scheduling.ts';

const machine = (name: string, changes = {}) => ({
  name,
  labels: { host: name, zone: name[0], cores: '8' },
  cordoned: false,
  taints: [],
  ready: true,
  allocatable: { cpu: '7910m', memory: '16Gi' },
  ...changes,
});

const FROM = machine('a1', { cordoned: true });
const requiring = (key: string, operator: string, ...values: string[]) => ({
  nodeSelectorTerms: [{ matchExpressions: [{ key, operator, values }] }],
});

/** The pod is on a1. With `taken`, each other machine has one of its pool's pods. */
function obstacle(spec = {}, { others = [machine('b1')], volume = undefined, taken = false, from = FROM } = {}) {
  const neighbours = taken ? others.map((other) => ({ labels: { pool: 'data' }, machine: other })) : [];
  return obstacleTo({ spec: { containers: [], ...spec }, volume, neighbours }, from, [from, ...others]);
}

describe('a machine', () => {
  it("is marked by a cordon, and by Karpenter's and the autoscaler's hard taints, but by no hint", () => {
    const tainted = (key: string) => markOf(machine('a1', { taints: [{ key, effect: 'NoSchedule' }] }));
    expect(markOf(FROM)).to.equal('is cordoned');
    for (const key of ['karpenter.sh/disrupted', 'ToBeDeletedByClusterAutoscaler'])
      expect(tainted(key)).to.include(key);
    for (const key of ['DeletionCandidateOfClusterAutoscaler', 'dedicated']) expect(tainted(key)).to.equal(undefined);
  });
});

describe('a pod on a marked machine', () => {
  it('needs a ready machine that is not marked', () => {
    expect(obstacle()).to.equal(undefined);
    const others = [machine('b1', { cordoned: true }), machine('b2', { ready: false })];
    expect(obstacle({}, { others })).to.equal(
      'No other Kubernetes node can take its pod: 2 marked for removal, 1 not ready.',
    );
  });

  it('stays if it tolerates the mark, because it could return there for ever', () => {
    expect(obstacle({ tolerations: [{ operator: 'Exists' }] })).to.include('tolerates');
    expect(obstacle({ tolerations: [{ operator: 'Exists', effect: 'NoExecute' }] })).to.equal(undefined);
    const from = machine('a1', { taints: [{ key: 'karpenter.sh/disrupted', effect: 'NoSchedule' }] });
    expect(obstacle({ tolerations: [{ key: 'karpenter.sh/disrupted' }] }, { from })).to.include('tolerates');
  });

  it('follows its selectors, tolerations, requests and volume', () => {
    const affinity = (selector) => ({
      affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: selector } },
    });
    const asking = (requests) => ({ containers: [{ resources: { requests } }] });
    const others = [machine('b1', { taints: [{ key: 'team', value: 'x', effect: 'NoSchedule' }] })];
    const tolerating = (value) => ({ tolerations: [{ key: 'team', value }] });
    for (const [cause, refused, allowed] of [
      ['nodeSelector', obstacle({ nodeSelector: { zone: 'a' } }), obstacle({ nodeSelector: { zone: 'b' } })],
      ['affinity', ...['In', 'NotIn'].map((operator) => obstacle(affinity(requiring('zone', operator, 'a'))))],
      ['affinity', ...['Exists', 'DoesNotExist'].map((operator) => obstacle(affinity(requiring('gpu', operator))))],
      ['affinity', ...['Gt', 'Lt'].map((operator) => obstacle(affinity(requiring('cores', operator, '16'))))],
      ['tainted', ...['y', 'x'].map((value) => obstacle(tolerating(value), { others }))],
      ['too small', ...['8', '7.5'].map((cpu) => obstacle(asking({ cpu })))],
      ['too small', ...['17Gi', '16G'].map((memory) => obstacle(asking({ memory })))],
      ['volume', ...['a', 'b'].map((zone) => obstacle({}, { volume: requiring('zone', 'In', zone) }))],
    ]) {
      expect(refused).to.include(cause);
      expect(allowed, cause).to.equal(undefined);
    }
  });

  it("follows the hard rules that keep it apart from its cluster's other pods", () => {
    const term = { topologyKey: 'host', labelSelector: { matchLabels: { pool: 'data' } } };
    const spread = (changes) => ({
      topologySpreadConstraints: [{ ...term, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule', ...changes }],
    });
    const apart = { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } } };
    for (const spec of [apart, { hostNetwork: true }, spread({})]) {
      expect(obstacle(spec, { taken: true })).to.include('1 ruled out');
      expect(obstacle(spec)).to.equal(undefined);
    }
    for (const changes of [{ maxSkew: 2 }, { nodeTaintsPolicy: 'Honor' }, { whenUnsatisfiable: 'ScheduleAnyway' }])
      expect(obstacle(spread(changes), { taken: true })).to.equal(undefined);
  });
});
