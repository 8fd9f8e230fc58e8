import { intersection, isEqual, mapValues, omit, pick, pickBy } from 'es-toolkit';
import { CLUSTER_BLOCKS, isSet } from '../../shared/contracts/cluster-state.ts';
import { asStored, markOf } from '../../shared/contracts/jobs/settings.ts';
import { listed } from '../../shared/reason.ts';
import { refusedWith } from '../gateway/errors.ts';
import { type ClusterSettings, readSettings, writeAlone, writeSettings } from '../gateway/settings.ts';
import { changeAroundBlocks } from '../runtime/blocks.ts';
import { Blocked, type Implementation } from '../runtime/implementation.ts';
import { callInCluster } from '../runtime/until.ts';
import { obsoleteSettingsCleaner } from '../upgrade/obsolete.ts';

type Update = Record<string, unknown>;

const resetting = (keys: string[]) => Object.fromEntries(keys.map((key) => [key, null]));

const differs = (update: Update, { persistent }: ClusterSettings) =>
  Object.entries(update).some(([key, value]) => value === null || !isEqual(asStored(value), persistent[key]));

const unexpectedMarks = (set: Update, { persistent }: ClusterSettings) =>
  pickBy(
    mapValues(set, (_value, key) => markOf(persistent[key])),
    (mark, key) => mark !== markOf(asStored(set[key])),
  );

/** Logs only the keys of settings, because a value may be confidential. */
export const settings: Implementation<'settings'> = async ({ set, unset, resetTransient = [] }, context) => {
  const { gateway, log } = context;
  const keys = Object.keys(set);
  const deleteObsolete = obsoleteSettingsCleaner(context);
  log.info(`Updating the cluster settings of ${context.cluster.name}.`);
  if (keys.length > 0) log.info(`Setting ${listed(keys, 20)}.`);
  if (unset.length > 0) log.info(`Resetting ${listed(unset, 20)}.`);

  async function write(persistent: Update, transient: Update, current: ClusterSettings) {
    try {
      await writeSettings(gateway, { persistent, transient });
    } catch (error) {
      if (!refusedWith(error, 400)) throw error;
      const unknown = (key: string) => persistent[key] === null && error.reason.includes(`[${key}], not recognized`);
      if (!Object.keys(persistent).some(unknown) || !(await deleteObsolete(current, unknown))) throw error;
      const remaining = await readSettings(gateway);
      const deleted = Object.keys(persistent).filter((key) => unknown(key) && !(key in remaining.persistent));
      return write(omit(persistent, deleted), transient, remaining);
    }
    await deleteObsolete(await readSettings(gateway));
  }

  async function writeAll(current: ClusterSettings) {
    const { persistent } = current;
    const overriding = resetTransient.filter((key) => Object.hasOwn(current.transient, key));
    if (overriding.length > 0) log.info(`Resetting the transient value of ${listed(overriding, 20)}.`);
    const transient: Update = omit(current.transient, overriding);
    const resets = omit(resetting(overriding), CLUSTER_BLOCKS);
    // OpenSearch refuses to reset a setting that it does not know, even one that is not set.
    const update: Update = { ...resetting(unset.filter((key) => Object.hasOwn(persistent, key))), ...set };
    const [blocks, others] = [pick(update, CLUSTER_BLOCKS), omit(update, CLUSTER_BLOCKS)];
    const inForce = CLUSTER_BLOCKS.filter((key) => isSet(persistent[key]) || isSet(transient[key]));
    const foreign = inForce.find((key) => isSet(transient[key]) || !(key in blocks));
    const changes = differs(others, current) || Object.keys(resets).length > 0;
    const mayWrite = inForce.length === 0 || (!foreign && changes);

    await context.confirmWanted();
    for (const key of intersection(overriding, CLUSTER_BLOCKS)) await writeAlone(gateway, { [key]: null }, 'transient');
    await changeAroundBlocks(
      { live: persistent, wanted: blocks, write: (block) => writeAlone(gateway, block) },
      mayWrite ? () => write(others, resets, current) : undefined,
    ).catch((error: unknown) => {
      if (!refusedWith(error, 400)) throw error;
      throw new Blocked('SettingsRefused', `OpenSearch refuses the cluster settings: ${error.reason}`);
    });
    if (foreign && changes) {
      const message = `OpenSearch refuses the cluster settings while ${foreign} is set. It was not set by clusterSettings, so reset it through the REST API.`;
      throw new Blocked('SettingsRefused', message);
    }
    return unexpectedMarks(set, await readSettings(gateway));
  }

  const apply = () => callInCluster(context, async () => writeAll(await readSettings(gateway)));
  const first = await apply();
  if (Object.keys(first).length === 0) return {};
  // A value that comes back twice is how OpenSearch returns the setting, and not somebody's change after the write.
  return { marks: pickBy(await apply(), (mark, key) => mark === first[key]) as Record<string, string> };
};
