import { repositoryOf } from '../../shared/backup/repositories.ts';
import { restoreDefinition, restores } from '../../shared/backup/restore.ts';
import { restore } from '../../shared/jobs/backups.ts';
import type { Attachment } from '../cluster/attachment.ts';
import { complete, errandState } from '../one-off/report.ts';
import { leaveRequests, openRequests } from '../one-off/requests.ts';
import { takeTurns } from './lane.ts';

/** Restores have a lane of their own, so that none waits behind a long snapshot. */
export const restoreAttachment: Attachment = {
  name: 'restores',
  kinds: [restores],
  unattended: (context, cluster, why) => leaveRequests(context, restoreDefinition, cluster, why),

  async attend(context, cluster, status) {
    const requests = await openRequests(context, restoreDefinition, cluster);
    const turns = takeTurns('restore', requests, status, ({ metadata: { uid }, spec }) => {
      const input = restore.request.parse({
        ...spec,
        repository: repositoryOf(cluster.spec, spec.repository),
        owner: uid,
      });
      return { key: uid, call: { operation: 'restore', input } };
    });
    return {
      amend: (desired) => turns.amend(desired),
      async deliver(plan) {
        await turns.deliver(plan, (request, report) => {
          const output =
            report.result?.outcome === 'succeeded' ? restore.result.parse(report.result.output) : undefined;
          const done = () => complete(`Restored ${output?.indices} indices from snapshot ${request.spec.snapshot}.`);
          return request.report(errandState(report, done), output);
        });
        return {};
      },
    };
  },
};
