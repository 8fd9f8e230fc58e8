import { expect } from 'chai';
import { reportUpdate } from '../../../controller/reconcile/status.ts';
import { describeChecks } from '../../../controller/resources/operations/diagnose.ts';
import { waiting } from '../../../shared/reason.ts';

const finding = (type: string, reason = type, message = `About ${type}.`) => ({ type, reason, message });
const shown = (type: string) => ({ ...finding(type), status: 'True' });
const formed = (findings?, fullDisks = []) => ({ state: 'formed', findings, fullDisks });

function report(observation, { earlier = [], reasons = [], warnings = {}, phase = 'Running', silenced = [] } = {}) {
  const plan = { observation, summary: { phase, health: 'green', readyNodes: '3/3' } };
  const input = { decided: { plan }, reasons, warnings, isPartial: false };
  const { fields, conditions } = reportUpdate({ conditions: earlier }, input, [], silenced);
  const [ready, reconciling, stalled, ...rest] = conditions;
  return { phase: fields.phase, ready, reconciling, stalled, rest, types: rest.map(({ type }) => type) };
}

describe('findings in the status of a cluster', () => {
  it('make a cluster that refuses writes unready, and never stalled (F89)', () => {
    const { phase, ready, reconciling, stalled } = report(formed([finding('WritesBlocked')]));
    expect(ready).to.include({ status: 'False', reason: 'WritesBlocked' });
    expect([phase, reconciling.status, stalled.status]).to.eql(['Degraded', 'False', 'False']);
    const some = report(formed([finding('WritesBlocked', 'SomeWritesBlocked')]));
    expect([some.phase, some.ready.status, some.ready.reason]).to.eql(['Running', 'True', 'SomeWritesBlocked']);
  });

  it('do not hide what a repair is waiting for', () => {
    const reasons = [waiting('PoolsChanging', 'Growing.')];
    const { phase, ready, types } = report(formed([finding('WritesBlocked')]), { reasons, phase: 'Scaling' });
    expect([phase, ready.reason, types]).to.eql(['Scaling', 'PoolsChanging', ['WritesBlocked']]);
  });

  it('stay without a report from an observer, but not in hibernation', () => {
    const earlier = [shown('HeapPressure')];
    for (const observation of [undefined, { state: 'unreachable' }])
      expect(report(observation, { earlier }).types).to.eql(['HeapPressure']);
    expect(report(formed([]), { earlier }).types).to.eql([]);
    expect(report(undefined, { earlier, phase: 'Hibernated' }).types).to.eql([]);
  });

  it("have the full disks that the release's observer reports", () => {
    const earlier = [shown('HeapPressure'), shown('DiskPressure')];
    expect(report(formed(undefined, ['logs-data-0']), { earlier }).rest[0].message).to.include(
      'logs-data-0 is nearing',
    );
    expect(report(formed(), { earlier }).types).to.eql(['HeapPressure']);
  });

  it("can be silenced, also those of the controller's checks", () => {
    const warnings = { BackupFailing: 'It failed.', CaChanging: 'Soon.', MmapDisabled: 'Slow.' };
    const silenced = ['WritesBlocked', 'BackupFailing', 'CaChanging'];
    const { ready, types } = report(formed([finding('WritesBlocked', 'SomeWritesBlocked')]), { warnings, silenced });
    expect([ready.reason, types]).to.eql(['Running', ['MmapDisabled']]);
  });

  it('cannot be silenced for a cluster that refuses writes', () => {
    const [silenced, found] = [['WritesBlocked'], [finding('WritesBlocked')]];
    const { phase, ready, types } = report(formed(found), { silenced });
    expect([phase, ready.status, types]).to.eql(['Degraded', 'False', ['WritesBlocked']]);
    const diagnosed = describeChecks({ spec: { checks: { silenced } } }, {}, { found, passed: [], unknown: [] });
    expect(diagnosed.findings).to.eql(['WritesBlocked: About WritesBlocked.']);
  });

  it('are in Diagnose, the most telling first, with what its Job has seen in place of the conditions', () => {
    const conditions = ['HotNode', 'BackupFailing', 'DiskPressure', 'ShardLimitNear', 'MmapDisabled'].map(shown);
    const now = { found: [finding('WritesBlocked')], passed: ['DiskPressure'], unknown: ['ShardLimitNear'] };
    expect(describeChecks({ spec: { checks: { silenced: ['HotNode'] } } }, { conditions }, now)).to.eql({
      findings: ['WritesBlocked', 'ShardLimitNear', 'BackupFailing'].map((type) => `${type}: About ${type}.`),
      notes: [
        "These checks could not be run: ShardLimitNear. The Job's log says why.",
        'These checks are silenced: HotNode.',
      ],
    });
  });
});
