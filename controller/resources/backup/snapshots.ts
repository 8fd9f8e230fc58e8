import { snapshotDefinition, snapshots } from '../../../shared/api/backup/snapshot.ts';
import { type DesiredJob, resourceLane } from '../../../shared/planning/model.ts';
import { queued } from '../one-off/report.ts';
import { openRequests, reportWithoutCluster } from '../one-off/requests.ts';
import type { SubReconciler } from '../sub-reconciler.ts';
import { collapseWarning, openCollapses } from './collapses.ts';
import { deletedOnRequest, failureOf, historyOf, latestBackups, notGoodNames, reportDeleted } from './history.ts';
import { queueRequests } from './queue.ts';
import { overdueOf, staleOf } from './schedule.ts';
import { advance, findingsIn, finish, jobOf, otherSnapshotsOf, type Snapshot, type Stage, stagesOf } from './stages.ts';
import { foreignRepositories } from './undeclared.ts';
import { upgradeGate } from './upgrade.ts';

/** One lane for all of it, so that no snapshot takes in a verification's temporary index. */
const LANE = resourceLane('snapshot');

const TIDY: DesiredJob = { lane: LANE, key: 'tidy', call: { operation: 'tidy', input: {} } };
const BEHIND_TIDY = queued('Waiting for a temporary index to be deleted.');

const unlessEmpty = <T>(list: T[]) => (list.length > 0 ? list : undefined);

export const snapshotsReconciler: SubReconciler = {
  name: 'snapshots',
  kinds: [snapshots],
  lanes: [LANE],
  withoutCluster: (context, cluster, why) => reportWithoutCluster(context, snapshotDefinition, cluster, why),

  async observe(context, cluster, status) {
    const before = status.backup ?? {};
    // Before `openRequests`, which removes the resources whose time is up.
    const known = otherSnapshotsOf(context, cluster, status);
    const foreign = foreignRepositories(cluster, before, historyOf(context, cluster));
    const queue: (Snapshot & { stage: Stage; next?: Stage })[] = [];
    for (const request of await openRequests(context, snapshotDefinition, cluster)) {
      const [stage, next] = stagesOf(cluster, request, known);
      // None is left if retention has been taken out of the spec.
      if (stage) queue.push(Object.assign(request, { stage, next }));
      else await request.report(finish(request));
    }
    const isVerifying = queue.some(({ stage }) => stage.call.operation === 'verify');
    const mustTidy = before.scratchIndices && !isVerifying;
    const lane = queueRequests(LANE, queue, status, (request) => jobOf(request, request.stage));
    const gate = upgradeGate(context, cluster, historyOf(context, cluster));

    return {
      desired: context.cache.has(snapshots) ? { upgradeHold: gate?.hold } : {},
      desiredJobs: (desired) => (mustTidy ? [TIDY] : lane.desiredJobs(desired)),
      async saveResults(plan) {
        if (mustTidy) await lane.hold(BEHIND_TIDY);
        else await lane.saveResults(plan, (request, job) => advance(request, request.stage, request.next, job));
        await gate?.requestIfDue(plan);

        const { key, result } = plan.jobs.get(LANE) ?? {};
        const scratchIndices = isVerifying
          ? result?.outcome !== 'succeeded'
          : mustTidy && !(result && key === TIDY.key);
        const found = findingsIn(plan.jobs.get(LANE));
        const deleted = [...(found.gone ?? []), ...deletedOnRequest(context, cluster)];
        await reportDeleted(context, historyOf(context, cluster), deleted);
        const gone = deleted.map(({ snapshot }) => snapshot);
        const history = historyOf(context, cluster);
        const allCollapses = [...(before.collapses ?? []), ...(found.collapses ?? [])];
        const collapses = openCollapses(allCollapses, known.accepted, gone);
        const latest = latestBackups(cluster, before, history, { now: new Date(), uuid: known.uuid, gone });
        const backup = {
          ...latest,
          foreignRepositories: latest.lastGoodAt ? foreign : unlessEmpty(foreign),
          notGood: unlessEmpty(notGoodNames({ notGood: known.notGood }, history, gone)),
          collapses: unlessEmpty(collapses),
          scratchIndices: scratchIndices || undefined,
        };
        const failing =
          failureOf(cluster, history) ??
          overdueOf(cluster, backup.scheduledUntil, history, new Date()) ??
          staleOf(cluster, backup, history);
        return {
          fields: { backup: Object.values(backup).some(Boolean) ? backup : undefined },
          warnings: {
            BackupFailing: failing,
            BackupCollapsed: collapseWarning(cluster, collapses),
          },
        };
      },
    };
  },
};
