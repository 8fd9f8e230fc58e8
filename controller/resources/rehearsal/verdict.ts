/** How a rehearsal ends. */
import { compact, sumBy } from 'es-toolkit';
import { milliseconds } from '../../../shared/api/duration.ts';
import type { RehearsalSpec, RehearsalStatus, Trial } from '../../../shared/api/operation/rehearsal.ts';
import type { OperationStatus } from '../../../shared/api/operation/status.ts';
import { counted, firstOf } from '../../../shared/reason.ts';
import { complete, failed, type State } from '../one-off/report.ts';
import { differences, NOT_PROVEN, warnings } from './compare.ts';

const MOST_FINDINGS = 100;

export type Report = [State, Pick<OperationStatus, 'result'>];

export const isOverdue = ({ timeout }: RehearsalSpec, { startTime = '' }: OperationStatus) =>
  Date.parse(startTime) + milliseconds(timeout) <= Date.now();

/** Adds to the last message what the rehearsal leaves behind. */
export function withLeftovers(
  state: State,
  { keep }: RehearsalSpec,
  { copy, snapshot }: Partial<RehearsalStatus> = {},
) {
  const sentences = compact([
    state.message,
    keep && copy && `The copy, OpenSearchCluster ${copy}, stays until you delete this operation.`,
    snapshot && `Snapshot ${snapshot} stays in the repository.`,
  ]);
  return { ...state, message: sentences.join(' ') };
}

/** The upgrade would break these things. */
export function broken(spec: RehearsalSpec, rehearsal: RehearsalStatus, breaks: string[]): Report {
  const { from, refusal } = rehearsal;
  const all = compact([refusal && `The operator would refuse the upgrade. ${refusal}`, ...breaks]);
  const summary = `The rehearsal from ${from} to ${spec.version} found ${counted(all.length, 'problem')}.`;
  const state = failed('RehearsalFailed', [summary, ...firstOf(all, 2)].join(' '));
  return [withLeftovers(state, spec, rehearsal), { result: { rehearsal, findings: firstOf(all, MOST_FINDINGS) } }];
}

/** These things fail under the old version too, so there is nothing to compare the new one with. */
export function inconclusive(spec: RehearsalSpec, rehearsal: RehearsalStatus, errors: string[]): Report {
  const summary = `${spec.version} was not tried, because the rehearsal fails on the cluster's own version.`;
  const state = failed('RehearsalInconclusive', [summary, ...firstOf(errors, 2)].join(' '));
  return [withLeftovers(state, spec, rehearsal), { result: { rehearsal, findings: firstOf(errors, MOST_FINDINGS) } }];
}

export function verdict(spec: RehearsalSpec, rehearsal: RehearsalStatus & { before: Trial; after: Trial }): Report {
  const { from, refusal, before, after } = rehearsal;
  const versions = { from, to: spec.version };
  const found = differences(before, after, versions);
  const remarks = { warnings: warnings(before, after, versions), notProven: NOT_PROVEN };
  if (refusal ?? found.length > 0) {
    const [state, { result }] = broken(spec, rehearsal, found);
    return [state, { result: { ...result, ...remarks } }];
  }
  const restored = after.indices.filter(({ documents }) => documents !== undefined);
  const documents = sumBy(restored, (index) => index.documents ?? 0);
  const message = [
    `The rehearsal from ${from} to ${spec.version} found no difference in ${counted(restored.length, 'index', 'indices')},`,
    `${counted(documents, 'document')} and ${counted(after.queries.length, 'query', 'queries')}.`,
    `It has ${counted(remarks.warnings.length, 'warning')}.`,
    'It did not try mixed versions, the existing volumes, writes, clients or load: see status.result.notProven.',
  ].join(' ');
  return [withLeftovers(complete(message), spec, rehearsal), { result: { rehearsal, findings: [], ...remarks } }];
}
