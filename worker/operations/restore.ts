import { untilRefused } from '../backup/refusals.ts';
import { openSnapshot, restoreOnce } from '../backup/restoring.ts';
import { SECURITY_INDEX } from '../backup/patterns.ts';
import { targetsOf } from '../backup/selection.ts';
import { reloadSecurity } from '../gateway/restores.ts';
import { readSettings, writeSettings } from '../gateway/settings.ts';
import type { Implementation } from '../implementation.ts';
import { untilInCluster } from '../until.ts';

export const restore: Implementation<'restore'> = async (request, context) => {
  const { repository, snapshot, renamePattern, renameReplacement } = request;
  context.log.info(`Restoring from snapshot ${snapshot} of repository ${repository.name}.`);
  const targets = targetsOf(await openSnapshot(context, request), request);
  const options = {
    rename_pattern: renamePattern,
    rename_replacement: renameReplacement,
    // A copy that joined its original's aliases would double every search through them.
    include_aliases: request.includeAliases ?? renamePattern === undefined,
    include_global_state: request.includeGlobalState,
  };
  await restoreOnce(context, { ...request, targets, options });

  if (targets.indices.includes(SECURITY_INDEX) && context.connection.tls) {
    context.log.info('Making the nodes read the restored security index.');
    await untilRefused(context, 'RestoreFailed', 'The nodes cannot use the restored security index', async () => ({
      done: await reloadSecurity(context.gateway),
    }));
  }
  return { indices: targets.indices.length };
};

/**
 * In OpenSearch, because it must last as long as the volumes do and outlive the restored indices. It holds the
 * cluster's UUID, because a snapshot's global state may bring along the mark of the cluster that took it.
 */
const SEEDED = 'cluster.metadata.restored_cluster';

export const seed: Implementation<'seed'> = async (request, context) => {
  const { gateway, log, cluster } = context;
  const { persistent } = await untilInCluster(context, async () => ({ done: await readSettings(gateway) }));
  if (cluster.uuid && persistent[SEEDED] === cluster.uuid) {
    log.info(`The volumes of ${cluster.name} have been restored before, so nothing is restored now.`);
    return {};
  }
  await restore(request, context);
  return untilInCluster(context, async () => {
    await context.confirmWanted();
    await writeSettings(gateway, { persistent: { [SEEDED]: cluster.uuid } });
    return { done: {} };
  });
};
