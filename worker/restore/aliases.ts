/** A replaced index keeps its aliases. One from the snapshot comes back only if nothing has that name today. */
import { partition, uniq } from 'es-toolkit';
import { addAliases, removeAliases, type Alias } from '../gateway/aliases.ts';
import type { Catalogue } from '../gateway/catalogue.ts';
import { refusedWith } from '../gateway/errors.ts';
import type { Context } from '../implementation.ts';
import { aliasPrefixOf } from './batches.ts';
import { prefixOf, type Journal } from './journal.ts';

/** `present` is every alias in the cluster, those of the snapshot under their temporary names. */
export function chooseAliases({ indices, streams }: Catalogue, journal: Journal, present: Alias[]) {
  const prefix = prefixOf(journal);
  const finalNames = new Map(
    journal.targets.flatMap(({ source, name }): [string, string][] => [
      [name, name],
      [prefix + source, name],
    ]),
  );
  const [temporary, others] = partition(present, ({ alias }) => alias.startsWith(prefix));
  const live = [...others, ...journal.aliases];
  const pairs = new Set(live.map(({ index, alias }) => `${index} ${alias}`));
  const taken = new Set([...live.map(({ alias }) => alias), ...indices.keys(), ...streams.keys()]);
  const lacking = temporary
    .flatMap(({ index, alias, definition }) => {
      const name = finalNames.get(index);
      return name ? { index: name, alias: alias.slice(aliasPrefixOf(journal, 'final').length), definition } : [];
    })
    .filter(({ index, alias }) => !pairs.has(`${index} ${alias}`));
  const [leftAlone, free] = partition(lacking, ({ alias }) => taken.has(alias));
  return { aliases: [...journal.aliases, ...free], leftAlone: uniq(leftAlone.map(({ alias }) => alias)) };
}

/** Resolves to the aliases that OpenSearch refuses, as when somebody has just given one another write index. */
export async function applyAliases(context: Context, catalogue: Catalogue, journal: Journal) {
  const { gateway } = context;
  const isOurs = (index: string) => catalogue.indices.get(index)?.restoredBy === journal.owner;
  const isAdded = (aliases: Alias[]) =>
    addAliases(gateway, aliases).then(
      () => true,
      (error: unknown) => {
        if (refusedWith(error, 400) || (refusedWith(error, 500) && error.type === 'illegal_state_exception'))
          return false;
        throw error;
      },
    );
  const wanted = journal.aliases.filter(({ index }) => isOurs(index));
  const refused: string[] = [];
  await context.confirmWanted();
  if (wanted.length > 0 && !(await isAdded(wanted))) {
    for (const [alias, same] of Map.groupBy(wanted, ({ alias }) => alias))
      if (!(await isAdded(same))) refused.push(alias);
  }
  const temporary = journal.targets.flatMap(({ name }) =>
    (catalogue.indices.get(name)?.aliases ?? [])
      .filter((alias) => alias.startsWith(prefixOf(journal)))
      .map((alias) => ({ index: name, alias })),
  );
  if (temporary.length > 0) await removeAliases(gateway, temporary);
  return refused;
}
