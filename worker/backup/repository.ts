import { isEqual, mapValues, omit } from 'es-toolkit';
import type { Repository } from '../../shared/jobs/backups.ts';
import { OPERATOR } from '../../shared/names.ts';
import { readRepositories, registerRepository, type Registered } from '../gateway/repositories.ts';
import { Blocked, type Context } from '../implementation.ts';
import { untilRefused } from './refusals.ts';

/** Among the settings of each repository that we register. OpenSearch keeps settings that it does not know. */
const MARK = 'managed_by';

export const isOurs = ({ settings }: Registered) => settings[MARK] === OPERATOR;

const asText = (value: unknown): unknown => (Array.isArray(value) ? value.map(asText) : String(value));
const comparable = ({ type, settings }: Registered) => [type, mapValues(omit(settings, [MARK]), asText)];

/** Makes sure that the repository is registered as the spec has it. One that we did not register is never changed. */
export const openRepository = (context: Context, { name, definition }: Repository) =>
  untilRefused(context, 'RepositoryRefused', `OpenSearch refuses repository "${name}"`, async () => {
    const found = (await readRepositories(context.gateway)).get(name);
    if (found && (!definition || isEqual(comparable(found), comparable(definition)))) return { done: found };
    if (!definition) {
      const message = `Cluster ${context.cluster.name} has no repository "${name}". Add it to general.snapshotRepositories.`;
      throw new Blocked('RepositoryMissing', message);
    }
    if (found && !isOurs(found)) {
      throw new Blocked(
        'RepositoryNotOurs',
        `Somebody else has registered repository "${name}" with other settings. Choose another name, or unregister that one with DELETE /_snapshot/${name}, which keeps its snapshots.`,
      );
    }
    await context.confirmWanted();
    context.log.info(`Registering repository ${name}${definition.settings.readonly === true ? ', read-only' : ''}.`);
    const marked = { type: definition.type, settings: { ...definition.settings, [MARK]: OPERATOR } };
    await registerRepository(context.gateway, name, marked);
    return { done: marked };
  });
