import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import { promote } from '../../../shared/contracts/jobs/standby.ts';
import { counted } from '../../../shared/reason.ts';
import { complete } from '../one-off/report.ts';
import { type Operation, singleJob } from './handler.ts';

export const promoteHandler = (operation: Operation, { spec }: Cluster) =>
  singleJob(operation, { operation: 'promote', input: { evenEmpty: !spec.standby } }, (output) => {
    const {
      snapshot,
      takenAt = '',
      promotedAt = '',
      indices = 0,
      documents = 0,
      warnings,
    } = promote.result.parse(output);
    const age = Math.round((Date.parse(promotedAt) - Date.parse(takenAt)) / 1000);
    const sentences = [
      `The cluster has accepted writes since ${promotedAt}.`,
      snapshot === undefined
        ? 'It began with no data.'
        : `It began with ${counted(indices, 'index', 'indices')} and ${counted(documents, 'document')} from snapshot ${snapshot}, which was ${age} s old.`,
    ];
    return complete([...sentences, ...warnings].join(' '));
  });
