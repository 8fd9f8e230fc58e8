import { expect } from 'chai';
import { range } from 'es-toolkit';
import { avoidingSilentNodes, isMisplaced } from '../../../controller/jobs/placement.ts';
import { trackRenewals } from '../../../controller/runtime/node-leases.ts';
import { labels } from '../../../shared/names.ts';

const every = (seconds: number, from: number, to: number) => range(from, to + 1, seconds);

/** For each node, the seconds at which a renewal is seen. Gives the seconds at which each is called silent. */
function play(nodes: Record<string, number[]>, { until = 200, durations = {} } = {}) {
  const renewals = trackRenewals();
  // The times in the Leases are from clocks that are years apart.
  const lease = (name: string, second: number) => ({
    metadata: { name },
    spec: { renewTime: `${1990 + name.charCodeAt(0)} ${second}`, leaseDurationSeconds: durations[name] ?? 40 },
  });
  for (const name of Object.keys(nodes)) renewals.saw(lease(name, -1), 0);
  const found: Record<string, number[]> = {};
  for (const second of range(until)) {
    for (const name of Object.keys(nodes))
      if (nodes[name].includes(second)) renewals.saw(lease(name, second), second * 1000);
    for (const name of renewals.check(second * 1000)) (found[name] ??= []).push(second);
  }
  return { found, silent: renewals.silent(until * 1000) };
}

describe("the Kubernetes nodes' Leases", () => {
  it('give a dead node away within 23 s of its last renewal, whenever the others renew', () => {
    for (const phase of range(1, 11)) {
      const { found, silent } = play({ a: every(10, 10, 50), b: every(10, phase, 100) }, { until: 100 });
      expect(Object.keys(found)).to.eql(['a']);
      expect(found.a).to.have.length(1);
      expect(found.a[0]).to.be.within(72, 73);
      expect(silent).to.eql(['a']);
    }
  });

  it('allow for one missed renewal', () => {
    expect(play({ a: [10, 20, ...every(10, 41, 200)], b: every(10, 5, 200) }).found).to.eql({});
  });

  it('call no node silent during or after an outage of the API server or of the watch', () => {
    for (const seconds of [5, 15, 25, 40, 100]) {
      const around = (phase: number, late: number) => [...every(10, phase, 50), ...every(10, 50 + seconds + late, 200)];
      expect(play({ a: around(1, 0), b: around(4, 9), c: around(9, 3) }).found, `${seconds} s`).to.eql({});
    }
  });

  it('find a node that died during an outage once the others are back', () => {
    const { found } = play({ a: every(10, 10, 50), b: [...every(10, 5, 45), ...every(10, 100, 200)] });
    expect(found).to.eql({ a: [110] });
  });

  it("follow each node's own interval, and say nothing of a Lease that is never renewed", () => {
    const nodes = { slow: every(30, 1, 200), long: every(60, 1, 61), never: [], usual: every(10, 5, 300) };
    const { found } = play(nodes, { durations: { long: 240 } });
    expect(Object.keys(found)).to.eql(['long']);
    expect(found.long[0]).to.be.within(61 + 132, 61 + 133);
  });

  it('end the verdict when the node returns, and after two minutes', () => {
    const b = every(10, 5, 300);
    expect(play({ a: [10, 20, 30, 80], b }, { until: 90 })).to.deep.include({ silent: [] });
    expect(play({ a: [10, 20, 30], b }, { until: 170 }).silent).to.eql(['a']);
    expect(play({ a: [10, 20, 30], b }, { until: 180 }).silent).to.eql([]);
  });
});

describe('a Job while a Kubernetes node is silent', () => {
  const given = (...names: string[]) => ({ nodeLeases: { silent: () => names } });
  const jobWith = (affinity?) => ({ metadata: {}, spec: { template: { spec: { affinity } } } });
  const podOf = (operation: string, nodeName?: string, state = {}) => ({
    metadata: { labels: { [labels.operation]: operation } },
    spec: { nodeName },
    status: { containerStatuses: [{ state }] },
  });

  it("avoids it in each of the user's terms", () => {
    const terms = ['a', 'b'].map((zone) => ({ matchExpressions: [{ key: 'zone', operator: 'In', values: [zone] }] }));
    const required = (nodeSelectorTerms) => ({
      nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } },
      podAffinity: {},
    });
    const matchFields = [{ key: 'metadata.name', operator: 'NotIn', values: ['dead'] }];
    expect(avoidingSilentNodes(given('dead'), jobWith(required(terms))).spec.template.spec.affinity).to.eql(
      required(terms.map((term) => ({ ...term, matchFields }))),
    );
    expect(avoidingSilentNodes({}, jobWith())).to.eql(jobWith());
  });

  it('is replaced if it is there and is an observer or has not begun', () => {
    const running = { running: {} };
    const pods = [podOf('observe', 'dead', running), podOf('drain', 'dead'), podOf('drain', 'dead', running)];
    expect(pods.map((pod) => isMisplaced(given('dead'), jobWith(), pod))).to.eql([true, true, false]);
    expect(isMisplaced(given('dead'), jobWith(), podOf('observe', 'well', running))).to.equal(false);
  });

  it('is replaced if it has found no other node by the time that one returns', () => {
    const job = avoidingSilentNodes(given('dead'), jobWith());
    expect(isMisplaced(given('dead'), job, podOf('observe'))).to.equal(false);
    expect(isMisplaced(given(), job, podOf('observe'))).to.equal(true);
    expect(isMisplaced(given(), job, podOf('observe', 'well'))).to.equal(false);
  });
});
