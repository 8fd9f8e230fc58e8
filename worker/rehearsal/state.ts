/** Gives a copy the persistent settings, templates, pipelines and scripts of the cluster that it copies. */
import { randomUUID } from 'node:crypto';
import { difference, intersection } from 'es-toolkit';
import { CLUSTER_BLOCKS } from '../../shared/contracts/cluster-state.ts';
import { isWithheld } from '../../shared/contracts/upgrade/withheld.ts';
import { untilRefused } from '../backup/refusals.ts';
import { readIndexList } from '../gateway/index-list.ts';
import { startRestore } from '../gateway/restores.ts';
import { readSettings, writeAlone, writeSettings } from '../gateway/settings.ts';
import type { SnapshotInfo } from '../gateway/snapshots.ts';
import { remove } from '../restore/removal.ts';
import type { Context } from '../runtime/implementation.ts';
import { SCRATCH_SETTING } from '../upgrade/obsolete.ts';

const PREFIX = '.operator-rehearsal-';

/** The index settings that a copy's only node needs, and those that it must do without. */
export const ON_ONE_NODE = {
  settings: { 'index.number_of_replicas': 0, 'index.auto_expand_replicas': 'false' },
  ignored: ['index.blocks.*', 'index.routing.allocation.*'],
};

const persistentKeys = async ({ gateway }: Context) => Object.keys((await readSettings(gateway)).persistent);

async function removeExtraStreams(context: Context) {
  const indexList = await readIndexList(context.gateway);
  for (const name of indexList.streams.keys()) if (name.startsWith(PREFIX)) await remove(context, indexList, name);
}

/**
 * Resets the withheld settings, and returns those that this version does not have. A restore takes any setting
 * unchecked, and the first update that changes something archives the unknown ones.
 */
async function sortOutSettings(context: Context) {
  const { gateway } = context;
  const restored = await persistentKeys(context);
  await context.confirmWanted();
  for (const block of intersection(restored, CLUSTER_BLOCKS)) await writeAlone(gateway, { [block]: null });
  await writeSettings(gateway, { transient: { [SCRATCH_SETTING]: randomUUID() } });
  const known = await persistentKeys(context);
  const persistent = Object.fromEntries(known.filter(isWithheld).map((key) => [key, null]));
  await writeSettings(gateway, { persistent, transient: { [SCRATCH_SETTING]: null } });
  return difference(restored, [...known, ...CLUSTER_BLOCKS]).filter((key) => !key.startsWith('archived.'));
}

/** Returns the archived settings. The copy lacks the role that would let it dial a remote cluster meanwhile. */
export function restoreState(context: Context, repository: string, { snapshot, data_streams: streams }: SnapshotInfo) {
  return untilRefused<string[]>(context, 'RestoreRefused', 'OpenSearch refuses the global state', async () => {
    // An earlier attempt may have left a block, which would refuse this one.
    await sortOutSettings(context);
    await removeExtraStreams(context);
    await context.confirmWanted();
    context.log.info('Restoring the global state.');
    // OpenSearch restores the global state only together with every data stream, so those are deleted at once.
    await startRestore(context.gateway, repository, snapshot, {
      indices: streams.length > 0 ? streams : ['-*'],
      include_global_state: true,
      include_aliases: false,
      rename_pattern: '^',
      rename_replacement: PREFIX,
      index_settings: ON_ONE_NODE.settings,
      ignore_index_settings: ON_ONE_NODE.ignored,
    });
    const archived = await sortOutSettings(context);
    await removeExtraStreams(context);
    return { done: archived };
  });
}
