import { isEqual } from 'es-toolkit';
import { OPERATOR } from '../../shared/names.ts';
import { listed } from '../../shared/reason.ts';
import { writeSettings, type ClusterSettings } from '../gateway/settings.ts';
import type { Context } from '../runtime/implementation.ts';

/** OpenSearch accepts any key under `cluster.metadata`, and such a key has no effect. */
export const SCRATCH_SETTING = `cluster.metadata.${OPERATOR}`;

/**
 * Returns a function that deletes the cluster settings that an upgrade has made obsolete, and says whether it wrote. A
 * manager archives an unknown setting at the first settings update, and from then on rejects everybody's updates.
 */
export function obsoleteSettingsCleaner({ gateway, log, confirmWanted }: Context) {
  let deleted: string[] = [];
  return async ({ persistent, transient }: ClusterSettings, isUnknown: (key: string) => boolean = () => false) => {
    const keys = Object.keys({ ...persistent, ...transient });
    const obsolete = keys.filter((key) => key.startsWith('archived.') || isUnknown(key));
    // If the same keys survived the last deletion, this manager does know them.
    if (obsolete.length === 0 || isEqual(obsolete, deleted)) return false;
    log.info(`Deleting the cluster setting ${listed(obsolete, 20)}, which this version of OpenSearch does not have.`);
    // An unknown setting cannot be reset by name. The first update archives it, provided that the update changes
    // something, and the second update deletes the archived setting.
    for (const value of ['sweeping', null]) {
      await confirmWanted();
      await writeSettings(gateway, { transient: { [SCRATCH_SETTING]: value } });
    }
    deleted = obsolete;
    return true;
  };
}
