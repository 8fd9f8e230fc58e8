import { setTimeout as sleep } from 'node:timers/promises';
import { attemptAsync, compact, difference, intersection } from 'es-toolkit';
import { ADOPTION_REFUSED } from '../../shared/api/cluster/adoption.ts';
import { effective, splitNames } from '../../shared/contracts/cluster-state.ts';
import type { InputOf } from '../../shared/contracts/jobs/operations.ts';
import { messageOf } from '../../shared/logging.ts';
import { listed } from '../../shared/reason.ts';
import { ALLOCATION, EXCLUDED_NAMES } from '../../shared/safety/converge.ts';
import { readHealth, TIMEOUTS } from '../gateway/cluster.ts';
import { isAdmin } from '../gateway/security.ts';
import { Blocked, type Context, type Implementation } from '../runtime/implementation.ts';
import { clusterStateReader } from '../survey/cluster-state.ts';

const ATTEMPTS = 3;

async function obstaclesIn({ nodes, version }: InputOf<'adopt'>, { gateway, connection }: Context) {
  if (connection.tls && !(await isAdmin(gateway)))
    return [
      "The nodes do not take the Jobs' certificate for an admin's. Name a Secret with one that is in their admin_dn in spec.security.config.adminSecret.",
    ];
  const { state } = await clusterStateReader(gateway)();
  const members = state.members.map(({ name }) => name);
  const [absent, strangers] = [difference(nodes, members), difference(members, nodes)];
  const others = state.members.filter((member) => member.version !== version);
  const allocation = effective(state.allocation) ?? 'all';
  const excluded = intersection(splitNames(effective(state.excludedNames)), members);
  const leftOver = 'A change may be in progress. Let it finish, or else reset that setting.';
  return compact([
    absent.length > 0 && `The cluster lacks the node of pod ${listed(absent)}.`,
    strangers.length > 0 &&
      `The cluster has nodes that are not among its pods in this namespace: ${listed(strangers)}.`,
    others.length > 0 &&
      `spec.general.version is ${version}, but ${listed(others.map((one) => `${one.name} runs ${one.version}`))}.`,
    allocation.toLowerCase() !== 'all' && `${ALLOCATION} is "${allocation}". ${leftOver}`,
    excluded.length > 0 && `${EXCLUDED_NAMES} names ${listed(excluded)}. ${leftOver}`,
    (await readHealth(gateway, TIMEOUTS)) === 'red' && 'Its health is red. Bring its primary shards back first.',
  ]);
}

export const adopt: Implementation<'adopt'> = async (input, context) => {
  const { cluster, log, signal } = context;
  log.info(`Checking that ${cluster.name} can be adopted. This changes nothing.`);
  for (let attempt = 1; ; attempt++) {
    const [error, obstacles] = await attemptAsync(() => obstaclesIn(input, context));
    if (obstacles?.length) throw new Blocked(ADOPTION_REFUSED, obstacles.join(' '));
    if (obstacles) break;
    if (attempt === ATTEMPTS)
      throw new Blocked(ADOPTION_REFUSED, `A Job cannot read the cluster's state: ${messageOf(error)}`);
    await sleep(2000, undefined, { signal });
  }
  log.info(`${listed(input.nodes)} run OpenSearch ${input.version}, and no change is in progress.`);
  return {};
};
