/** Chooses the snapshot, rejects a restore that is certain to fail, and saves the restore's first state. */
import { difference } from 'es-toolkit';
import { LATEST } from '../../shared/api/backup/fields.ts';
import { restoreOptions, type RestoreRequest } from '../../shared/contracts/jobs/backups.ts';
import { waiting } from '../../shared/reason.ts';
import { latestGood } from '../backup/latest.ts';
import { SECURITY_INDEX } from '../backup/patterns.ts';
import { callUntilRefused, untilRefused } from '../backup/refusals.ts';
import { readIndexList } from '../gateway/index-list.ts';
import { readDataNodes } from '../gateway/nodes.ts';
import { hasPlugin } from '../gateway/restores.ts';
import { readShardLimit } from '../gateway/settings.ts';
import { sizeReader, totalBytes } from '../gateway/snapshots.ts';
import { Blocked, type Context } from '../runtime/implementation.ts';
import { refuseTooLittleDisk, refuseTooManyShards } from './capacity.ts';
import { awaitWarmNode, refuseTooLittleCache, refuseUnmountable } from './mount.ts';
import { createdBy, stillBlocked } from './removal.ts';
import { openSnapshot } from './source.ts';
import { type RestoreState, saveRestoreState } from './state.ts';
import { partsOf, refuseClashes, targetsOf } from './targets.ts';

export async function begin(context: Context, request: RestoreRequest) {
  const { gateway, log, cluster } = context;
  const { repository, owner } = request;
  const choice = request.snapshot === LATEST ? await latestGood(context, request) : { snapshot: request.snapshot };
  const { snapshot } = choice;
  log.info(`Restoring from snapshot ${snapshot} of repository ${repository.name}.`);
  const contents = await openSnapshot(context, repository, snapshot);
  const targets = targetsOf(contents, request);
  if (request.mount) refuseUnmountable(targets);
  const sources = targets.flatMap(partsOf).map(({ source }) => source);
  const partial = contents.failures.find(({ index }) => sources.includes(index));
  if (partial)
    throw new Blocked(
      'SnapshotPartial',
      `Snapshot ${snapshot} lacks a shard of "${partial.index}". Leave that index out.`,
    );
  const readSizes = sizeReader(gateway, repository.name);
  const sizes = await callUntilRefused(context, 'RestoreFailed', `Cannot read snapshot ${snapshot}`, () =>
    readSizes(snapshot, sources),
  );

  return untilRefused<RestoreState>(context, 'RestoreRefused', 'OpenSearch refuses the restore', async () => {
    const nodes = await readDataNodes(gateway);
    if (nodes.length === 0) return { wait: waiting('Restoring', 'Waiting for a data node.') };
    const unserved = request.mount && awaitWarmNode(nodes);
    if (unserved) return unserved;
    const indexList = await readIndexList(gateway);
    refuseClashes(indexList, targets, request);
    const outsideIsm = !request.manageWithIsm && (await hasPlugin(gateway, 'opensearch-index-management'));
    const restore: RestoreState = {
      owner,
      clusterUUID: cluster.uuid,
      phase: 'copying',
      request: restoreOptions.parse({ ...request, repository: repository.name, snapshot }),
      targets,
      shardLimit: await readShardLimit(gateway, nodes.length),
      opened: difference(createdBy(indexList, owner), stillBlocked(indexList, owner)),
      stagedAliases: [],
      aliases: [],
      replaced: [],
      result: {
        ...choice,
        indices: sources.length,
        bytes: totalBytes(sizes, sources),
        ...(outsideIsm && { outsideIsm }),
        ...(request.includeGlobalState && { globalState: true }),
        ...(targets.some(({ name }) => name === SECURITY_INDEX) && { security: true }),
      },
    };
    refuseTooManyShards(indexList, restore, sizes);
    await refuseTooLittleDisk(context, indexList, restore, {
      sizes,
      nodes: nodes.filter(({ holdsData }) => holdsData),
    });
    await refuseTooLittleCache(context, indexList, restore, { sizes, nodes });
    await saveRestoreState(context, restore);
    return { done: restore };
  });
}
