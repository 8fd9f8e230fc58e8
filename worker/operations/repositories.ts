import { counted } from '../../shared/reason.ts';
import { callUntilRefused, untilRefused } from '../backup/refusals.ts';
import { isOurs, openForWriting, refuseIfMounted } from '../backup/repository.ts';
import { readRepositories, unregisterRepository, verifyRepository } from '../gateway/repositories.ts';
import { Blocked, type Implementation } from '../runtime/implementation.ts';

export const repositories: Implementation<'repositories'> = async (request, context) => {
  const { gateway, log } = context;
  log.info(`Updating the snapshot repositories of ${context.cluster.name}.`);

  // If one repository is broken or must stay, the Job still updates the others.
  const refusals = await untilRefused(context, 'RepositoryRefused', 'Cannot unregister a repository', async () => {
    const kept: Blocked[] = [];
    for (const [name, registered] of await readRepositories(gateway)) {
      if (!isOurs(registered) || request.repositories.some((wanted) => wanted.name === name)) continue;
      try {
        await refuseIfMounted(context, name, 'remove');
      } catch (error) {
        if (!(error instanceof Blocked)) throw error;
        kept.push(error);
        continue;
      }
      await context.confirmWanted();
      log.info(`Unregistering repository ${name}. Its snapshots stay where they are.`);
      await unregisterRepository(gateway, name);
    }
    return { done: kept };
  });

  for (const repository of request.repositories) {
    const { name } = repository;
    try {
      await openForWriting(context, repository);
      const nodes = await callUntilRefused(context, 'RepositoryUnusable', `Not every node can use "${name}"`, () =>
        verifyRepository(gateway, name),
      );
      log.info(`Verified repository ${name} on ${counted(nodes, 'node')}.`);
    } catch (error) {
      if (!(error instanceof Blocked)) throw error;
      refusals.push(error);
    }
  }
  if (refusals[0]) throw new Blocked(refusals[0].reason, refusals.map(({ message }) => message).join(' '));
  return {};
};
