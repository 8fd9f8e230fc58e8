import { difference } from 'es-toolkit';
import { firstOf } from '../../shared/reason.ts';
import { removeSnapshot } from '../backup/deletion.ts';
import { FAILED_SUFFIX, readInventory } from '../backup/inventory.ts';
import { quoted } from '../backup/patterns.ts';
import { callUntilRefused } from '../backup/refusals.ts';
import { openForWriting } from '../backup/repository.ts';
import { planRetention } from '../backup/retention.ts';
import { createSizeCache, skippingDamaged } from '../backup/sizes.ts';
import { Blocked, type Implementation } from '../runtime/implementation.ts';

export const prune: Implementation<'prune'> = async ({ repository, watched = [], ...request }, context) => {
  const { gateway, log, cluster } = context;
  log.info(`Applying retention to the snapshots of ${cluster.name} in repository ${repository.name}.`);
  await openForWriting(context, repository);
  const sizeCache = createSizeCache(gateway, repository.name);

  const { inventory, toDelete, collapses } = await callUntilRefused(
    context,
    'RetentionFailed',
    'Cannot tell which snapshots may be deleted',
    async () => {
      const whole = await readInventory(gateway, repository.name);
      const notGood = [...request.unsound, ...whole.failed];
      const policy = { ...request, uuid: cluster.uuid, notGood, now: Date.now() };
      return skippingDamaged(whole, sizeCache, async (inventory, readSizes) => ({
        inventory,
        ...(await planRetention(inventory.snapshots, policy, readSizes)),
      }));
    },
  );
  for (const { snapshot, indices, indexCount } of collapses)
    log.warn(`Keeping ${snapshot}, because the next backup lacks the data of ${quoted(indices, indexCount)}.`);

  // If one snapshot cannot be deleted, the Job still deletes the others.
  const refusals: Blocked[] = [];
  const deleted: string[] = [];
  for (const name of toDelete) {
    try {
      await removeSnapshot(context, repository.name, name, 'RetentionFailed');
      deleted.push(name);
    } catch (error) {
      if (!(error instanceof Blocked)) throw error;
      log.warn(error.message);
      refusals.push(error);
    }
  }
  const failure = refusals.find(({ reason }) => reason !== 'SnapshotInUse');
  if (failure) throw failure;

  const remaining = difference(
    [...inventory.snapshots, ...inventory.unreadable].map((one) => one.snapshot),
    deleted,
  );
  for (const name of difference(inventory.failed, remaining))
    await removeSnapshot(context, repository.name, name + FAILED_SUFFIX, 'RetentionFailed');
  return {
    pruned: deleted.length,
    skipped: firstOf(
      [
        ...refusals.map(({ message }) => message),
        ...inventory.unreadable.map(({ snapshot }) => `Snapshot ${snapshot} stays because it cannot be read.`),
      ],
      5,
    ),
    collapses,
    gone: difference(watched, remaining).map((snapshot) => ({ repository: repository.name, snapshot })),
  };
};
