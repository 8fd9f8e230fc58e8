import { OPERATOR } from '../../shared/names.ts';
import { refusedWith } from '../gateway/errors.ts';
import { readIndexSettings } from '../gateway/layout.ts';
import { deleteLegacyTemplate, putLegacyTemplate } from '../gateway/legacy-templates.ts';
import { updateSettings } from '../gateway/restores.ts';
import type { Context } from '../runtime/implementation.ts';
import { callInCluster } from '../runtime/until.ts';

const NAME = `${OPERATOR}-audit`;
const DAILY = /^security-auditlog-\d{4}\.\d\d\.\d\d$/;
const AUTO_EXPAND = 'index.auto_expand_replicas';

/** Older plugins give the index a fixed replica, with which one node is yellow and no drain to one node can end. */
const REPLICAS = { [AUTO_EXPAND]: '0-1' };

/** Anybody can send new names here without logging in, and an index at its limit of fields refuses entries. */
const UNINDEXED = { type: 'object', enabled: false };

/** It is a legacy template, because any index template of the user's replaces it, and none can clash with it. */
const TEMPLATE = {
  index_patterns: ['security-auditlog-*'],
  order: -1,
  settings: REPLICAS,
  mappings: { properties: { audit_rest_request_params: UNINDEXED, audit_rest_request_headers: UNINDEXED } },
};

async function prepare({ gateway, log, confirmWanted }: Context) {
  await confirmWanted();
  await putLegacyTemplate(gateway, NAME, TEMPLATE);
  for (const { name, settings } of await readIndexSettings(gateway)) {
    if (!DAILY.test(name) || AUTO_EXPAND in settings || String(settings['index.number_of_replicas']) !== '1') continue;
    await confirmWanted();
    log.info(`Setting ${AUTO_EXPAND} to ${REPLICAS[AUTO_EXPAND]} on "${name}", an index of the audit log.`);
    await updateSettings(gateway, name, REPLICAS).catch((error: unknown) => {
      if (!refusedWith(error, 400, 403, 404, 429)) throw error;
      log.warn(`Left "${name}" as it is: ${error.reason}`);
    });
  }
}

async function withdraw({ gateway, confirmWanted }: Context) {
  await confirmWanted();
  await deleteLegacyTemplate(gateway, NAME);
}

/** Writes or deletes the template of the audit log's indices. Returns the problems, as under a block of the cluster. */
export function keepAuditTemplate(context: Context, wanted: boolean) {
  context.log.info(wanted ? `Writing the template "${NAME}".` : `Deleting the template "${NAME}".`);
  return callInCluster(context, () =>
    (wanted ? prepare(context) : withdraw(context)).then(
      () => [],
      (error: unknown) => {
        if (!refusedWith(error, 400, 403, 429)) throw error;
        return [`OpenSearch refused the template "${NAME}": ${error.reason}`];
      },
    ),
  );
}
