import type { InputOf } from '../../shared/contracts/jobs/operations.ts';
import { messageOf } from '../../shared/logging.ts';
import { agreeing, listed, shortened, waiting } from '../../shared/reason.ts';
import { streamsWithoutData } from '../backup/inventory.ts';
import { collapsesAt } from '../backup/latest.ts';
import { markFailed } from '../backup/mark-failed.ts';
import { metadataOf } from '../backup/metadata.ts';
import { quoted } from '../backup/patterns.ts';
import { describeProgress } from '../backup/progress.ts';
import { callUntilRefused, untilRefused } from '../backup/refusals.ts';
import { openForWriting } from '../backup/repository.ts';
import { buildMetadata, choose } from '../backup/snapshot-request.ts';
import { flushAndCount } from '../gateway/document-counts.ts';
import { readLiveIndices } from '../gateway/index-list.ts';
import {
  NO_INDICES,
  readRunningSnapshots,
  readSnapshot,
  sizeReader,
  type SnapshotInfo,
  startSnapshot,
  totalBytes,
} from '../gateway/snapshots.ts';
import { Blocked, type Context, type Implementation } from '../runtime/implementation.ts';

function failureOf({ snapshot, state, reason, failures }: SnapshotInfo) {
  if (state !== 'PARTIAL') return new Blocked('SnapshotFailed', `Snapshot ${snapshot} is ${state}: ${reason ?? ''}`);
  const shards = listed(failures.map(({ index, shard_id }) => `${index}/${shard_id}`));
  const cause = shortened(failures[0]?.reason ?? '', 600);
  return new Blocked(
    'SnapshotPartial',
    `Snapshot ${snapshot} lacks ${agreeing(failures.length, 'shard')} ${shards}, so it is no backup: ${cause}`,
  );
}

/** A failed count does not fail the backup. A backup without counts is compared with others by size. */
const count = ({ gateway, log, signal }: Context, indices: string[]) =>
  flushAndCount(gateway, indices).catch((error: unknown) => {
    signal.throwIfAborted();
    log.warn(`Cannot count the documents: ${messageOf(error)}`);
    return new Map<string, number>();
  });

async function start(context: Context, request: InputOf<'snapshot'>) {
  const { gateway, log, cluster } = context;
  await context.confirmWanted();
  const counts = await count(context, choose(await readLiveIndices(gateway), request.indices).open);

  // Indices may have been created or deleted during the count.
  const live = await readLiveIndices(gateway);
  const { names, open } = choose(live, request.indices);
  const remote = live.filter(({ searchableSnapshot }) => searchableSnapshot).map(({ name }) => name);
  if (remote.length > 0) log.info(`Leaving out the searchable snapshot index ${quoted(remote)}.`);
  await context.confirmWanted();
  await startSnapshot(gateway, request.repository.name, request.snapshot, {
    indices: names.length > 0 ? names : NO_INDICES,
    expand_wildcards: 'all',
    include_global_state: true,
    partial: false,
    metadata: buildMetadata(
      { ...cluster, namespaceId: context.namespaceId },
      request,
      open.map((index) => [index, counts.get(index)]),
      remote,
    ),
  });
  log.info(`Started snapshot ${request.snapshot}.`);
}

function take(context: Context, request: InputOf<'snapshot'>) {
  const { gateway } = context;
  const { repository, snapshot: name, owner } = request;
  let started = false;

  return untilRefused<SnapshotInfo>(context, 'SnapshotRefused', 'OpenSearch refuses the snapshot', async () => {
    const running = (await readRunningSnapshots(gateway)).find((one) => one.snapshot === name);
    if (running) {
      started = true;
      const { incremental, processed = incremental } = running.stats;
      const bytes = { done: processed.size_in_bytes, total: incremental.size_in_bytes };
      return { wait: waiting('Snapshotting', `Taking ${name}: ${describeProgress(running.shards_stats, bytes)}.`) };
    }

    const found = await readSnapshot(gateway, repository.name, name);
    if (found && found.metadata?.owner !== owner)
      throw new Blocked('NameTaken', `Somebody else has made a snapshot named ${name}.`);
    if (found?.state === 'IN_PROGRESS') return { wait: waiting('Snapshotting', `Taking ${name}.`) };
    if (found && found.state !== 'SUCCESS') throw failureOf(found);
    if (found) return { done: found };
    if (started)
      throw new Blocked('SnapshotFailed', `Snapshot ${name} was aborted, or could not be recorded in the repository.`);

    await start(context, request);
    started = true;
    return 'again';
  });
}

/** Checks that the metadata of each index and the file list of each shard are readable, and returns the total size. */
async function readBack(context: Context, { repository, indices }: InputOf<'snapshot'>, found: SnapshotInfo) {
  const { snapshot: name } = found;
  if (indices && found.indices.length === 0)
    throw new Blocked('NoIndices', `No index matches ${listed(indices)}, so snapshot ${name} is no backup.`);
  const missing = streamsWithoutData(found);
  if (missing.length > 0)
    throw new Blocked('SnapshotPartial', `Snapshot ${name} lacks the data of ${quoted(missing)}, so it is no backup.`);
  const readSizes = sizeReader(context.gateway, repository.name);
  const sizes = await callUntilRefused(context, 'SnapshotFailed', `Snapshot ${name} cannot be read back`, () =>
    readSizes(name, found.indices),
  );
  const unread = found.indices.filter((index) => !sizes.has(index));
  if (unread.length > 0) context.log.warn(`Reading back ${quoted(unread)} takes too long, so the size is not known.`);
  return totalBytes(sizes, found.indices);
}

/** A failed comparison does not fail the snapshot, because the next snapshot is compared with earlier ones again. */
const compare = (context: Context, { repository, snapshot: name }: InputOf<'snapshot'>) =>
  collapsesAt(context, repository.name, name).catch((error: unknown) => {
    context.signal.throwIfAborted();
    context.log.warn(`Cannot compare snapshot ${name} with earlier ones: ${messageOf(error)}`);
    return undefined;
  });

export const snapshot: Implementation<'snapshot'> = async (request, context) => {
  const { repository, snapshot: name } = request;
  context.log.info(`Taking snapshot ${name} of ${context.cluster.name} in repository ${repository.name}.`);
  await openForWriting(context, repository);
  const found = await take(context, request);
  const bytes = await readBack(context, request, found).catch(async (error: unknown) => {
    if (error instanceof Blocked) await markFailed(context, request);
    throw error;
  });
  return {
    takenAt: new Date(found.start_time_in_millis).toISOString(),
    indices: found.indices.length,
    documents: metadataOf(found).documents,
    bytes,
    collapses: request.compare ? await compare(context, request) : undefined,
  };
};
