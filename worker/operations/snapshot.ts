import type { OutputOf } from '../../shared/jobs/operations.ts';
import { listed, waiting } from '../../shared/reason.ts';
import { describeProgress } from '../backup/progress.ts';
import { untilRefused } from '../backup/refusals.ts';
import { openRepository } from '../backup/repository.ts';
import { marksOf } from '../backup/retention.ts';
import { fromAll } from '../backup/patterns.ts';
import { readRunningSnapshots, readSnapshots, startSnapshot, type SnapshotInfo } from '../gateway/snapshots.ts';
import { Blocked, type Implementation } from '../implementation.ts';

function failureOf({ snapshot, state, reason, failures }: SnapshotInfo) {
  if (state !== 'PARTIAL') return new Blocked('SnapshotFailed', `Snapshot ${snapshot} is ${state}: ${reason ?? ''}`);
  const shards = listed(failures.map(({ index, shard_id }) => `${index}/${shard_id}`));
  const cause = failures[0]?.reason.slice(0, 600) ?? '';
  return new Blocked('SnapshotPartial', `Snapshot ${snapshot} lacks shard ${shards}, so it is no backup: ${cause}`);
}

export const snapshot: Implementation<'snapshot'> = async (request, context) => {
  const { gateway, log, cluster } = context;
  const { repository, snapshot: name, owner, indices, scheduled } = request;
  log.info(`Taking snapshot ${name} of ${cluster.name} in repository ${repository.name}.`);
  await openRepository(context, repository);
  let started = false;

  return untilRefused<OutputOf<'snapshot'>>(context, 'SnapshotRefused', 'OpenSearch refuses the snapshot', async () => {
    const running = (await readRunningSnapshots(gateway)).find((one) => one.snapshot === name);
    if (running) {
      started = true;
      const { incremental, processed = incremental } = running.stats;
      const bytes = { done: processed.size_in_bytes, total: incremental.size_in_bytes };
      return { wait: waiting('Snapshotting', `Taking ${name}: ${describeProgress(running.shards_stats, bytes)}.`) };
    }

    const [found] = await readSnapshots(gateway, repository.name, [name]);
    if (found && found.metadata?.owner !== owner)
      throw new Blocked('NameTaken', `Somebody else has made a snapshot named ${name}.`);
    if (found?.state === 'IN_PROGRESS') return { wait: waiting('Snapshotting', `Taking ${name}.`) };
    if (found && found.state !== 'SUCCESS') throw failureOf(found);
    if (found) {
      if (indices && found.indices.length === 0)
        throw new Blocked('NoIndices', `No index matches ${listed(indices)}, so snapshot ${name} is no backup.`);
      return { done: { takenAt: new Date(found.start_time_in_millis).toISOString(), indices: found.indices.length } };
    }
    if (started)
      throw new Blocked('SnapshotFailed', `Snapshot ${name} was aborted, or could not be recorded in the repository.`);

    await context.confirmWanted();
    await startSnapshot(gateway, repository.name, name, {
      indices: fromAll(indices),
      expand_wildcards: 'all',
      include_global_state: true,
      partial: false,
      metadata: marksOf(cluster, owner, scheduled),
    });
    log.info('Started it.');
    started = true;
    return 'again';
  });
};
