import { expect } from 'chai';
import { mapValues } from 'es-toolkit';
import { updateObservers } from '../../../controller/jobs/handover.ts';
import { EMPTY_RECORD, NOTHING_TO_UNDO } from '../../../shared/api/cluster/record.ts';
import { clusters } from '../../../shared/api/cluster/resource.ts';
import { INTENDED } from './given.ts';

const cluster = {
  namespace: 'test',
  spec: { clusterSettings: {}, nodePools: [{ component: 'data', roles: ['data'], replicas: 3 }] },
};
const finding = { type: 'HeapPressure', reason: 'HeapPressure', message: 'It is full.' };
const sizesAt = (...times: number[]) => times.map((at) => ({ at, pools: { data: 1 } }));

/** Gives the patch of each observer's ConfigMap. Those named `ended…` are no longer in the record. */
async function patchesFor(observers: Record<string, object>, undo = NOTHING_TO_UNDO) {
  const stored = Object.entries(observers).map(([name, data]) => ({
    metadata: { name },
    data: mapValues(data, (value) => JSON.stringify(value)),
  }));
  const status = { conditions: [finding, { type: 'BackupFailing' }] };
  const patches = {};
  const context = {
    cache: {
      get: (kind, { name }) => (kind === clusters ? { status } : stored.find(({ metadata }) => metadata.name === name)),
      ofCluster: () => stored,
    },
    kubernetes: {
      patch: async (_kind, { name }, { data }) => (patches[name] = mapValues(data, (json) => JSON.parse(json))),
    },
  };
  const running = Object.keys(observers).filter((name) => !name.startsWith('ended'));
  await updateObservers(context, cluster, {
    ...EMPTY_RECORD,
    undo,
    jobs: running.map((name) => ({ name, lane: 'observe' })),
  });
  return patches;
}

describe("an observer's ConfigMap", () => {
  const holding = (sizes, more = {}) => ({ intended: INTENDED, handover: { findings: [], sizes }, ...more });

  it('follows the conditions and the latest sizes until the observer starts, and is then left alone', async () => {
    const ended = { ended1: holding(sizesAt(1, 2)), ended2: holding(sizesAt(1)) };
    expect(await patchesFor({ ...ended, next: holding([]) })).to.eql({
      next: { handover: { findings: [finding], sizes: sizesAt(1, 2) } },
    });
    expect(await patchesFor({ ...ended, next: holding([], { started: 'now' }) })).to.eql({});
  });

  it("says when the operator limits allocation, unless it is the release's", async () => {
    const observers = { current: holding([], { started: 'now' }), released: { started: 'now' } };
    expect(await patchesFor(observers, { ...NOTHING_TO_UNDO, allocation: {} })).to.eql({
      current: { intended: { ...INTENDED, limitsAllocation: true } },
    });
  });
});
