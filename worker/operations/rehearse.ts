import { MOST_REHEARSED_INDICES, type Trial } from '../../shared/api/operation/rehearsal.ts';
import { firstOf, listed, shortened } from '../../shared/reason.ts';
import { select } from '../backup/patterns.ts';
import { readIndexSettings } from '../gateway/layout.ts';
import { tryIndex } from '../rehearsal/indices.ts';
import { tryQuery } from '../rehearsal/queries.ts';
import { restoreState } from '../rehearsal/state.ts';
import { openSnapshot } from '../restore/source.ts';
import { Blocked, type Context, type Implementation } from '../runtime/implementation.ts';
import { callInCluster } from '../runtime/until.ts';

/** So that the result stays small, however much is wrong. The log has everything. */
const MOST = { sentences: 50, errors: 20, characters: 500 };

/** Returns a context whose calls add OpenSearch's deprecation warnings to `found`. */
function hearing(context: Context, found: Set<string>, subject: string): Context {
  const onWarning = (text: string) => {
    const sentence = `${subject}: ${shortened(text, MOST.characters)}`;
    if (!found.has(sentence)) context.log.warn(`Deprecated. ${sentence}`);
    found.add(sentence);
  };
  const { gateway } = context;
  // What the worker only reads is its own business, and none of the user's.
  const call: typeof gateway.call = (one) => gateway.call(one.method === 'GET' ? one : { ...one, onWarning });
  return { ...context, gateway: { ...gateway, call } };
}

async function archivedInIndices(context: Context) {
  const indices = await callInCluster(context, () => readIndexSettings(context.gateway));
  return indices.flatMap(({ name, settings }) => {
    const keys = Object.keys(settings).flatMap((key) => /^archived\.(.+)/.exec(key)?.[1] ?? []);
    return keys.length > 0 ? `Index "${name}": ${listed(keys)}` : [];
  });
}

export const rehearse: Implementation<'rehearse'> = async (request, context) => {
  const { repository, snapshot } = request;
  context.log.info(`Trying snapshot ${snapshot} on ${context.cluster.name}.`);
  const contents = await openSnapshot(context, { name: repository }, snapshot);
  const { plain, streams } = select(contents, request.indices);
  const names = [...plain, ...streams];
  if (names.length > MOST_REHEARSED_INDICES) {
    const message = `A rehearsal takes at most ${MOST_REHEARSED_INDICES} indices and data streams, and this one has ${names.length}. Name fewer in rehearseUpgrade.indices.`;
    throw new Blocked('CannotRehearse', message);
  }

  const warnings = new Set<string>();
  const trial: Trial = { indices: [], queries: [], archived: [], deprecations: [] };
  try {
    const keys = await restoreState(hearing(context, warnings, 'Global state'), repository, contents);
    trial.archived = keys.map((key) => `Cluster setting ${key}`);
  } catch (error) {
    if (!(error instanceof Blocked)) throw error;
    context.log.warn(error.message);
    trial.stateError = error.message;
  }

  const source = { repository, snapshot, owner: 'rehearsal' };
  let errors = 0;
  for (const name of names) {
    const outcome = await tryIndex(hearing(context, warnings, `Index "${name}"`), source, name);
    if (outcome.error && ++errors > MOST.errors) outcome.error = 'Too many indices fail to give each cause.';
    trial.indices.push(outcome);
  }
  for (const query of request.queries)
    trial.queries.push(await tryQuery(hearing(context, warnings, `Query ${query.name}`), query));

  const archived = [...trial.archived, ...(await archivedInIndices(context))];
  for (const sentence of archived) context.log.warn(`Archived. ${sentence}`);
  return {
    ...trial,
    archived: firstOf(archived, MOST.sentences),
    deprecations: firstOf([...warnings], MOST.sentences),
  };
};
