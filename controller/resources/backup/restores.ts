import { partition } from 'es-toolkit';
import { LATEST } from '../../../shared/api/backup/fields.ts';
import { restoreDefinition, restores } from '../../../shared/api/backup/restore.ts';
import { restore, type Restored } from '../../../shared/contracts/jobs/backups.ts';
import { repositoryOf } from '../../../shared/contracts/jobs/repositories.ts';
import { RESTORE_LANE } from '../../../shared/planning/jobs/restores.ts';
import { agreeing, counted, listed } from '../../../shared/reason.ts';
import { size } from '../../../shared/size.ts';
import { complete, jobState } from '../one-off/report.ts';
import { openRequests, reportWithoutCluster } from '../one-off/requests.ts';
import type { SubReconciler } from '../sub-reconciler.ts';
import { collapsesFor } from './collapses.ts';
import { mountReplicas, whyNotMountable } from './mounts.ts';
import { queueRequests } from './queue.ts';

function describeAliases({ aliasesLeft = [], aliasesLeftCount: count = aliasesLeft.length }: Restored) {
  if (count === 0) return undefined;
  const names = listed(aliasesLeft, 5, count);
  return agreeing(
    count,
    `Alias ${names} is in other use now, and was left as it is.`,
    `Aliases ${names} are in other use now, and were left as they are.`,
  );
}

function describe(restored: Restored, mounted: boolean | undefined) {
  const { snapshot, indices = 0, documents, bytes, outsideIsm, passedOver } = restored;
  const space = bytes === undefined ? '' : ` in ${size(bytes)}`;
  const figures = documents === undefined ? '' : `, with ${counted(documents, 'document')}${space}`;
  const parts = [
    `${mounted ? 'Mounted' : 'Restored'} ${counted(indices, 'index', 'indices')} from snapshot ${snapshot}${figures}.`,
    mounted && 'That snapshot holds the only copy.',
    passedOver && `Other snapshots were passed over: ${passedOver.join('; ')}.`,
    describeAliases(restored),
    outsideIsm && 'No ISM policy manages these indices until you add one to them.',
  ];
  return parts.filter(Boolean).join(' ');
}

/** Restores have a lane of their own, so that none waits behind a long snapshot. */
export const restoresReconciler: SubReconciler = {
  name: 'restores',
  kinds: [restores],
  lanes: [RESTORE_LANE],
  withoutCluster: (context, cluster, why) => reportWithoutCluster(context, restoreDefinition, cluster, why),

  async observe(context, cluster, status) {
    const hold = whyNotMountable(cluster.spec, status);
    // A mount that cannot begin stays out of the queue, so that it holds up no other restore.
    const [held, requests] = partition(
      await openRequests(context, restoreDefinition, cluster),
      (request) => !!hold && !!request.spec.searchable && !request.status.startTime,
    );
    const queue = queueRequests(RESTORE_LANE, requests, status, ({ metadata: { uid }, spec }) => {
      const input = restore.request.parse({
        ...spec,
        repository: repositoryOf(cluster.spec, spec.repository),
        owner: uid,
        ...(spec.searchable && { mount: { replicas: mountReplicas(cluster.spec) } }),
        ...(spec.snapshot === LATEST && {
          avoid: status.backup?.notGood ?? [],
          ...collapsesFor(context, cluster, status.backup),
        }),
      });
      return { key: uid, call: { operation: 'restore', input } };
    });
    return {
      desiredJobs: (desired) => queue.desiredJobs(desired),
      async saveResults(plan) {
        await queue.saveResults(plan, (request, job) => {
          if (job.result?.outcome !== 'succeeded') return request.report(jobState(job));
          const output = { snapshot: request.spec.snapshot, ...restore.result.parse(job.result.output) };
          return request.report(jobState(job, complete(describe(output, request.spec.searchable))), output);
        });
        if (hold) for (const request of held) await request.report({ phase: 'Pending', ...hold });
      },
    };
  },
};
