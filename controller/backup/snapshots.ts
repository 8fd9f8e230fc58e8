import { restores, type RestoreSpec } from '../../shared/backup/restore.ts';
import { snapshotDefinition, snapshots } from '../../shared/backup/snapshot.ts';
import type { Cluster } from '../../shared/cluster/resource.ts';
import { isFinished } from '../../shared/one-off.ts';
import type { Errand } from '../../shared/planning/model.ts';
import type { Attachment } from '../cluster/attachment.ts';
import type { Context } from '../manager/context.ts';
import type { State } from '../one-off/report.ts';
import { leaveRequests, openRequests } from '../one-off/requests.ts';
import { failureOf, historyOf, marksOf, unsoundOf } from './history.ts';
import { takeTurns } from './lane.ts';
import { overdueOf } from './schedule.ts';
import { advance, finish, stagesOf, taskOf, type Snapshot, type Stage } from './stages.ts';
import { upgradeGate } from './upgrade.ts';

/** One lane for all of it, so that no snapshot takes in a verification's temporary index. */
const LANE = 'snapshot';

const TIDY: Errand = { lane: LANE, key: 'tidy', call: { operation: 'tidy', input: {} } };
const BEHIND_TIDY: State = { phase: 'Pending', reason: 'Queued', message: 'Waiting for a temporary index to go.' };

/** The snapshots that restores are waiting for. */
const inDemand = ({ cache }: Context, cluster: Cluster) =>
  (cache.has(restores) ? cache.ofCluster(restores, cluster) : [])
    .filter(({ status }) => !isFinished(status ?? {}))
    .map(({ spec }) => (spec as RestoreSpec).snapshot);

export const snapshotAttachment: Attachment = {
  name: 'snapshots',
  kinds: [snapshots],
  unattended: (context, cluster, why) => leaveRequests(context, snapshotDefinition, cluster, why),

  async attend(context, cluster, status) {
    const before = status.backup ?? {};
    const known = { spare: inDemand(context, cluster), unsound: unsoundOf(historyOf(context, cluster)) };
    const queue: (Snapshot & { stage: Stage; next?: Stage })[] = [];
    for (const request of await openRequests(context, snapshotDefinition, cluster)) {
      const [stage, next] = stagesOf(cluster, request, known);
      // None is left if retention has been taken out of the spec.
      if (stage) queue.push(Object.assign(request, { stage, next }));
      else await request.report(finish(request));
    }
    const isVerifying = queue.some(({ stage }) => stage.call.operation === 'verify');
    const mustTidy = before.scratchIndices && !isVerifying;
    const turns = takeTurns(LANE, mustTidy ? [] : queue, status, (request) => taskOf(request, request.stage));
    const gate = upgradeGate(context, cluster, historyOf(context, cluster));

    return {
      amend: (desired) => ({
        ...turns.amend(desired),
        ...(mustTidy && { errands: [...(desired.errands ?? []), TIDY] }),
        ...(context.cache.has(snapshots) && { upgradeHold: gate?.hold }),
      }),
      async deliver(plan) {
        await turns.deliver(plan, (request, report) => advance(request, request.stage, request.next, report));
        if (mustTidy) for (const request of queue) await request.report(BEHIND_TIDY);
        await gate?.deliver(plan);

        const { key, result } = plan.errands.get(LANE) ?? {};
        const scratchIndices = isVerifying
          ? result?.outcome !== 'succeeded'
          : mustTidy && !(result && key === TIDY.key);
        const history = historyOf(context, cluster);
        const backup = {
          ...marksOf(cluster, before, history, new Date()),
          scratchIndices: scratchIndices || undefined,
        };
        return {
          status: { backup: Object.values(backup).some(Boolean) ? backup : undefined },
          warnings: {
            BackupFailing:
              failureOf(cluster, history) ?? overdueOf(cluster, backup.scheduledUntil, history, new Date()),
          },
        };
      },
    };
  },
};
