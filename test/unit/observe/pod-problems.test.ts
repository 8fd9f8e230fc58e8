import { expect } from 'chai';
import { podProblemOf } from '../../../controller/workloads/read/pod-problems.ts';

describe('a node that has crashed once before', () => {
  const problemAfter = (exitCode: number, deletionTimestamp?: string) => {
    const containerStatuses = [
      { name: 'opensearch', ready: false, restartCount: 1, state: { terminated: { exitCode } } },
    ];
    return podProblemOf({ metadata: { name: 'logs-data-0', deletionTimestamp }, status: { containerStatuses } }, 0)
      ?.reason;
  };

  it('keeps failing if it ends again, unless it has stopped cleanly for the deletion of its pod', () => {
    const now = new Date(0).toISOString();
    expect([problemAfter(143), problemAfter(1, now), problemAfter(143, now)]).to.eql([
      'CrashLoop',
      'CrashLoop',
      undefined,
    ]);
  });
});

describe('a pod that is not scheduled (P15)', () => {
  const after = (seconds, reason) => {
    const conditions = [{ type: 'PodScheduled', status: 'False', reason, message: 'no room' }];
    const pod = {
      metadata: { name: 'logs-data-0', creationTimestamp: new Date(0).toISOString() },
      status: { conditions },
    };
    return podProblemOf(pod, seconds * 1000);
  };
  const unschedulable = { reason: 'Unschedulable', message: 'Pod logs-data-0 cannot be scheduled: no room' };

  for (const reason of ['Unschedulable', 'SchedulingGated']) {
    it(`is waited for as long as a new machine takes, and only then stalled: ${reason}`, () => {
      expect(after(5, reason)).to.equal(undefined);
      expect(after(11, reason)).to.eql(unschedulable);
      expect(after(600, reason)).to.eql(unschedulable);
      expect(after(601, reason)).to.eql({ ...unschedulable, stalled: true });
    });
  }
});
