import { expect } from 'chai';
import { causeOf } from '../../../controller/jobs/cause.ts';
import { unreadyCauseOf } from '../../../controller/workloads/read/readiness.ts';
import { atRest } from '../../fixtures/scenes.ts';
import { conditionOf } from '../../harness/kubernetes.ts';
import { givenOperator, RELEASED_WORKER } from '../fixtures/given.ts';

describe("a Job's cause", () => {
  const held = {
    OpenSearchRestore: [{ metadata: { name: 'back', uid: 'u1' } }],
    OpenSearchOperation: [{ metadata: { name: 'op', uid: 'u2' } }],
  };
  const cache = { has: () => true, ofCluster: ({ kind }) => held[kind] ?? [] };
  const cause = (job, record = {}) => causeOf({ cache }, { generation: 4 }, record, { input: {}, ...job });

  it('names the request, so that the history has it once the request is deleted', () => {
    expect(cause({ lane: 'errand/restore', operation: 'restore', key: 'u1' })).to.equal('For OpenSearchRestore back');
    const disruption = { action: 'Restart', nodes: [{ name: 'n-0' }], request: 'u2' };
    expect(cause({ lane: 'disruption', operation: 'restart' }, { disruption })).to.equal(
      'Restart n-0, for OpenSearchOperation op',
    );
  });

  it('does not blame the spec for the clean-up after a deleted restore', () => {
    const tidy = { lane: 'errand/restore', operation: 'tidy', key: 'tidy', input: { restore: 'gone' } };
    expect(cause(tidy)).to.equal('To clean up after a restore that was deleted or interrupted');
  });
});

describe('why a pod is not ready', () => {
  const event = (container, message) => ({
    metadata: { creationTimestamp: new Date(0).toISOString() },
    involvedObject: { fieldPath: `spec.containers{${container}}` },
    reason: 'Unhealthy',
    message,
  });
  function cause(ready: boolean, events, now = 60_000) {
    const conditions = [{ type: 'Ready', lastTransitionTime: new Date(0).toISOString(), message: 'a gate is shut' }];
    const containerStatuses = [{ name: 'shipper', ready, started: true, state: { running: {} } }];
    const pod = { metadata: { name: 'n-0' }, status: { conditions, containerStatuses } };
    return unreadyCauseOf({ list: async () => events }, pod, now);
  }

  it("quotes neither another container's probe, nor a startup probe that has passed since", async () => {
    const others = [event('opensearch', 'Readiness probe failed: no'), event('shipper', 'Startup probe failed: no')];
    expect(await cause(false, others)).to.equal('In pod n-0, container shipper is not ready.');
    expect(await cause(false, [...others, event('shipper', 'Readiness probe failed: full')])).to.match(/failed: full$/);
  });

  it('names a readiness gate, and says nothing in the first seconds', async () => {
    expect(await cause(true, [])).to.include('a gate is shut');
    expect(await cause(false, [], 5000)).to.equal(undefined);
  });
});

describe('a cluster whose declared objects cannot be read', () => {
  async function readyAfter(overwrittenAgoMs: number) {
    const operator = await givenOperator(atRest(), RELEASED_WORKER).reconcile(4);
    const ready = () => conditionOf(operator.all('OpenSearchCluster')[0], 'Ready');
    const since = Date.parse(ready().lastTransitionTime);
    operator.status().record.overwrittenAt = new Date(since - overwrittenAgoMs).toISOString();
    Object.assign(ready(), { status: 'False', reason: 'JobRunning' });
    operator.unlisted = ['OpensearchRole'];
    // A reconcile that has nothing else to wait for throws the failure, after it has written the status.
    await operator.reconcile(3).catch(() => {});
    expect(conditionOf(operator.all('OpenSearchCluster')[0], 'ControllerFailing').message).to.include('objects');
    return ready().reason;
  }

  it('stays Restoring if it has not been ready since a restore overwrote them', async () => {
    expect([await readyAfter(0), await readyAfter(3_600_000)]).to.eql(['Restoring', 'Running']);
  });
});
