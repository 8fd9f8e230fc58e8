import { isEqual, mapValues, omit } from 'es-toolkit';
import type { Repository } from '../../shared/contracts/jobs/backups.ts';
import { locationOf } from '../../shared/contracts/mounts.ts';
import { OPERATOR } from '../../shared/names.ts';
import { readMounts } from '../gateway/mounts.ts';
import {
  DISABLED,
  readGeneration,
  readRepositories,
  type Registered,
  registerRepository,
  unregisterRepository,
} from '../gateway/repositories.ts';
import { Blocked, type Context } from '../runtime/implementation.ts';
import { quoted } from './patterns.ts';
import { callUntilRefused } from './refusals.ts';
import { inUse, otherWriter } from './writer.ts';

/** The operator adds this setting to each repository that it registers. OpenSearch keeps unknown settings. */
const MANAGED_BY = 'managed_by';

/** Holds the UUID of another cluster that writes to the location, while that makes the repository read-only. */
const WRITER = 'written_by';

export const isOurs = ({ settings }: Registered) => settings[MANAGED_BY] === OPERATOR;

const isReadOnly = ({ settings }: Registered) => settings.readonly === true || settings.readonly === 'true';

const asText = (value: unknown): unknown => (Array.isArray(value) ? value.map(asText) : String(value));
const comparable = ({ type, settings }: Registered) => [type, mapValues(omit(settings, [MANAGED_BY]), asText)];

/** While another cluster is the writer, the repository is read-only, so that users and policies cannot write either. */
const withOperatorSettings = ({ type, settings }: Registered, writer: unknown): Registered => ({
  type,
  settings: { ...settings, [MANAGED_BY]: OPERATOR, ...(writer !== undefined && { readonly: true, [WRITER]: writer }) },
});

const matches = (found: Registered, wanted: Registered) => isEqual(comparable(found), comparable(wanted));

async function register(context: Context, name: string, wanted: Registered) {
  await context.confirmWanted();
  context.log.info(`Registering repository ${name}${isReadOnly(wanted) ? ', read-only' : ''}.`);
  await registerRepository(context.gateway, name, wanted);
  return wanted;
}

/** OpenSearch lets anybody unregister or move a repository that holds the only copy of a mounted index. */
export async function refuseIfMounted({ gateway }: Context, name: string, verb: 'remove' | 'move') {
  const indices = (await readMounts(gateway)).filter(({ repository }) => repository === name).map(({ index }) => index);
  if (indices.length === 0) return;
  throw new Blocked(
    'RepositoryMounted',
    `Cannot ${verb} repository "${name}": it holds the only copy of the mounted index ${quoted(indices)}. Put it back into general.snapshotRepositories as it was, or delete the mounted indices.`,
  );
}

async function ensure(context: Context, { name, definition }: Repository) {
  const { gateway, cluster, log } = context;
  const found = (await readRepositories(gateway)).get(name);
  if (!definition) {
    if (found) return found;
    const message = `Cluster ${cluster.name} has no repository "${name}". Add it to general.snapshotRepositories.`;
    throw new Blocked('RepositoryMissing', message);
  }
  if (found && !isOurs(found)) {
    if (matches(found, definition)) return found;
    throw new Blocked(
      'RepositoryNotOurs',
      `Somebody else has registered repository "${name}" with other settings. Choose another name, or unregister that one with DELETE /_snapshot/${name}, which keeps its snapshots.`,
    );
  }
  if (found && locationOf(found) !== locationOf(definition)) await refuseIfMounted(context, name, 'move');
  if (found && (await readGeneration(gateway, name)) === DISABLED) {
    await context.confirmWanted();
    log.warn(`OpenSearch has disabled repository ${name}, because something else changed its files. Unregistering it.`);
    await unregisterRepository(gateway, name);
  } else if (found && matches(found, withOperatorSettings(definition, found.settings[WRITER]))) return found;
  return register(context, name, withOperatorSettings(definition, undefined));
}

const openWith = (context: Context, { name }: Repository, attempt: () => Promise<Registered>) =>
  callUntilRefused(context, 'RepositoryRefused', `OpenSearch refuses repository "${name}"`, attempt);

/** Registers the repository as the spec defines it. It never changes a repository that somebody else registered. */
export const openRepository = (context: Context, repository: Repository) =>
  openWith(context, repository, () => ensure(context, repository));

/** Call this instead of `openRepository` before writing to the repository or deleting from it. */
export const openForWriting = (context: Context, repository: Repository) =>
  openWith(context, repository, async () => {
    const { name, definition, takeOverFrom } = repository;
    const found = await ensure(context, repository);
    if (!definition || isReadOnly(definition) || !isOurs(found)) return found;
    const other = await otherWriter(context, name, takeOverFrom);
    const wanted = withOperatorSettings(definition, other?.uuid);
    if (!matches(found, wanted)) await register(context, name, wanted);
    if (other) throw inUse(name, other);
    return wanted;
  });
