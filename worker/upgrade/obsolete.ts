import { isEqual } from 'es-toolkit';
import { listed } from '../../shared/reason.ts';
import { writeSettings, type ClusterSettings } from '../gateway/settings.ts';
import type { Context } from '../implementation.ts';
import { removedIn } from './removed.ts';

/**
 * Returns a function that deletes the cluster settings that an upgrade has left behind, and says whether it wrote.
 * A manager archives a setting that it does not know at its first update, and from then on refuses everyone's updates.
 */
export function obsoleteSweeper({ gateway, log, confirmWanted }: Context) {
  let swept: string[] = [];
  return async ({ persistent, transient }: ClusterSettings, managerVersion?: string) => {
    const obsolete = Object.keys({ ...persistent, ...transient }).filter(
      (key) => key.startsWith('archived.') || (managerVersion !== undefined && removedIn(managerVersion)(key)),
    );
    // What outlives a sweep is known to this manager after all.
    if (obsolete.length === 0 || isEqual(obsolete, swept)) return false;
    // The first update archives what is unknown, and the second deletes it.
    for (let update = 0; update < 2; update++) {
      await confirmWanted();
      await writeSettings(gateway, {});
    }
    log.info(`Deleted the cluster setting ${listed(obsolete, 20)}, which this version of OpenSearch does not have.`);
    swept = obsolete;
    return true;
  };
}
