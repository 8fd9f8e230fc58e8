import { difference, sumBy } from 'es-toolkit';
import type { Repository } from '../../shared/jobs/backups.ts';
import { listed, waiting } from '../../shared/reason.ts';
import { OpenSearchError } from '../gateway/errors.ts';
import { readCatalogue, readRecoveries, RESTORED_BY, setIndexState, startRestore } from '../gateway/restores.ts';
import type { Catalogue } from '../gateway/restores.ts';
import { listSnapshots, readRunningSnapshots, readSnapshot, type SnapshotInfo } from '../gateway/snapshots.ts';
import { Blocked, type Context } from '../implementation.ts';
import type { Attempt } from '../until.ts';
import { describeProgress } from './progress.ts';
import { untilRefused } from './refusals.ts';
import { openRepository } from './repository.ts';
import { quoted } from './patterns.ts';
import { refuseClashes, type Targets } from './selection.ts';

interface Source {
  repository: Repository;
  snapshot: string;
}

/** Reads what a snapshot holds, once it is no longer being written. */
export async function openSnapshot(context: Context, { repository, snapshot }: Source) {
  const { name } = repository;
  await openRepository(context, repository);
  return untilRefused<SnapshotInfo>(context, 'RepositoryUnusable', `Cannot read repository "${name}"`, async () => {
    const found = await readSnapshot(context.gateway, name, snapshot);
    if (found?.state === 'IN_PROGRESS') return { wait: waiting('SnapshotRunning', `Waiting for ${snapshot} to end.`) };
    if (found) return { done: found };
    const good = (await listSnapshots(context.gateway, name)).filter(({ state }) => state === 'SUCCESS');
    const offer = listed(good.map((one) => one.snapshot).reverse(), 10) || 'none';
    throw new Blocked('SnapshotMissing', `Repository "${name}" has no snapshot ${snapshot}. It has ${offer}.`);
  });
}

export interface Restoration extends Source {
  owner: string;
  targets: Targets;
  replaceExisting: boolean;
  /** Further fields of OpenSearch's request. */
  options: object;
  indexSettings?: object;
}

const rootOf = (nested: string) => nested.split('; nested: ').at(-1)?.slice(0, 600);

async function follow(context: Context, { snapshot, targets }: Restoration, ours: Catalogue['indices']) {
  const names = ours.map(({ name }) => name);
  const primaries = ours.flatMap(({ name, primaries }) => primaries.map((copy) => ({ ...copy, name })));
  const awaited = primaries.filter(({ state }) => state !== 'STARTED' && state !== 'RELOCATING');

  if (ours.some(({ restoring }) => restoring)) {
    const moving = (await readRecoveries(context.gateway)).filter(
      ({ index, type }) => type === 'snapshot' && names.includes(index),
    );
    const shards = { done: primaries.length - awaited.length, total: primaries.length };
    const bytes = { done: sumBy(moving, (one) => one.bytes_recovered), total: sumBy(moving, (one) => one.bytes) };
    return { wait: waiting('Restoring', `Restoring from ${snapshot}: ${describeProgress(shards, bytes)}.`) };
  }
  const gone = difference(targets.indices, names);
  if (gone.length > 0)
    throw new Blocked('RestoreFailed', `Index ${quoted(gone)} was deleted or replaced during the restore.`);
  const failed = awaited.find(({ recovery_source }) => recovery_source?.type === 'SNAPSHOT');
  if (failed) {
    const cause = failed.unassigned_info?.details ?? '';
    const unplaced = failed.unassigned_info?.allocation_status === 'deciders_no' && !cause.includes('failed');
    const why = unplaced ? 'no node can take it, for want of disk space or by its allocation settings' : rootOf(cause);
    throw new Blocked('RestoreFailed', `A shard of "${failed.name}" cannot be restored from ${snapshot}: ${why}`);
  }
  const [away] = awaited;
  return away ? { wait: waiting('ShardsUnassigned', `Waiting for a shard of "${away.name}".`) } : { done: undefined };
}

/** Starts a restore unless its marks show that it has been started, and waits until every primary shard is there. */
export function restoreOnce(context: Context, restoration: Restoration) {
  const { gateway, log } = context;
  const { repository, snapshot, owner, targets, options, indexSettings } = restoration;
  const wanted = new Set(targets.indices);
  const closed = new Set<string>();
  let started = false;

  async function start(existing: Catalogue['indices']) {
    await context.confirmWanted();
    // Closed and not deleted, so that nothing is lost if OpenSearch refuses the restore.
    for (const { name } of existing.filter(({ open }) => open)) {
      log.info(`Closing ${name}, to replace it.`);
      closed.add(name);
      await setIndexState(gateway, name, '_close');
    }
    log.info(`Restoring ${listed(targets.indices)} from ${snapshot}.`);
    await startRestore(gateway, repository.name, snapshot, {
      ...options,
      indices: targets.sources,
      index_settings: { ...indexSettings, [RESTORED_BY]: owner },
    });
  }

  async function attempt(): Promise<Attempt<undefined>> {
    const catalogue = await readCatalogue(gateway);
    const existing = catalogue.indices.filter(({ name }) => wanted.has(name));
    const ours = existing.filter(({ restoredBy }) => restoredBy === owner);
    started ||= ours.length > 0;
    if (started) return follow(context, restoration, ours);

    refuseClashes(targets, catalogue, restoration.replaceExisting);
    const [busy] = existing.length > 0 ? await readRunningSnapshots(gateway) : [];
    if (busy) return { wait: waiting('SnapshotRunning', `Waiting for snapshot ${busy.snapshot}, to close an index.`) };
    await start(existing).catch(async (error: unknown) => {
      // Also when the refusal will pass, because the wait may be long. Without an answer, the restore may have begun.
      if (error instanceof OpenSearchError) for (const name of closed) await setIndexState(gateway, name, '_open');
      throw error;
    });
    started = true;
    return 'again';
  }

  return untilRefused(context, 'RestoreRefused', 'OpenSearch refuses the restore', attempt);
}
