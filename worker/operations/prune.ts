import { chunk } from 'es-toolkit';
import { untilRefused } from '../backup/refusals.ts';
import { openRepository } from '../backup/repository.ts';
import { expired } from '../backup/retention.ts';
import { deleteSnapshot, listSnapshots, readSnapshots, type SnapshotInfo } from '../gateway/snapshots.ts';
import type { Implementation } from '../implementation.ts';

/** Few enough for one URL, and for one deadline on a remote store. */
const NAMES_PER_READ = 10;

export const prune: Implementation<'prune'> = async ({ repository, retention, spare, unsound }, context) => {
  const { gateway, log, cluster } = context;
  log.info(`Applying retention to the scheduled snapshots of ${cluster.name} in repository ${repository.name}.`);
  await openRepository(context, repository);
  const deleted = new Set<string>();

  return untilRefused(context, 'RetentionFailed', 'Cannot delete expired snapshots', async () => {
    const names = (await listSnapshots(gateway, repository.name)).map(({ snapshot }) => snapshot);
    const all: SnapshotInfo[] = [];
    for (const some of chunk(names, NAMES_PER_READ)) all.push(...(await readSnapshots(gateway, repository.name, some)));

    for (const name of expired(all, { uuid: cluster.uuid, retention, spare, unsound, now: Date.now() })) {
      await context.confirmWanted();
      log.info(`Deleting snapshot ${name}.`);
      deleted.add(name);
      await deleteSnapshot(gateway, repository.name, name);
    }
    return { done: { pruned: deleted.size } };
  });
};
