import { setTimeout as sleep } from 'node:timers/promises';
import { attemptAsync, round } from 'es-toolkit';
import type { Member } from '../../shared/api/cluster/record.ts';
import { DRILL_ARMED } from '../../shared/contracts/jobs/requested.ts';
import { listed, waiting } from '../../shared/reason.ts';
import { drillAction } from '../../shared/safety/actions.ts';
import { membersOf, nameOf, type Timeouts, readHealth, readState, nodeList } from '../gateway/cluster.ts';
import { Blocked, type Context, type Implementation } from '../runtime/implementation.ts';
import { runActions } from './actions.ts';

/** Short time-outs keep a call to a dead node from hiding the moment at which the other nodes recover. */
const SHORT_TIMEOUTS: Timeouts = { serverSeconds: 1, timeoutMs: 1500 };
const SAMPLE_MS = 200;

export const drill: Implementation<'drill'> = async (request, context) => {
  context.log.info(
    `Checking that the cluster is green before killing ${listed(request.nodes.map(({ name }) => name))}.`,
  );
  const permit = await runActions(context, (situation) => drillAction(request, situation));
  context.log.info(`${listed(permit.nodes)} may be killed now.`);
  return permit;
};

/** Returns the members and the elected manager, or undefined while no manager answers. */
async function readMembers({ gateway, cluster }: Context) {
  const [, state] = await attemptAsync(() => readState(gateway, nodeList, SHORT_TIMEOUTS));
  if (!state || state.cluster_uuid !== (cluster.uuid ?? state.cluster_uuid)) return undefined;
  const members = membersOf(state, gateway);
  return { members, manager: members.find(({ name }) => name === nameOf(state, state.cluster_manager_node)) };
}

const isGreen = async ({ gateway }: Context) =>
  (await attemptAsync(() => readHealth(gateway, SHORT_TIMEOUTS)))[1] === 'green';

const among = (members: Member[], node?: Member) => members.some(({ podUid }) => podUid === node?.podUid);

/** Measures both durations from the last sample in which every victim was still a member. */
export const measure: Implementation<'measure'> = async ({ victims, timeoutSeconds }, context) => {
  const { log, progress, signal } = context;
  const names = listed(victims.map(({ name }) => name));
  const startedAt = Date.now();
  let beforeKill: { at: number; members: Member[]; manager?: Member } | undefined;
  let secondsToElect: number | undefined;
  const elapsed = () => round((Date.now() - (beforeKill?.at ?? startedAt)) / 1000, 1);

  for (; ; await sleep(SAMPLE_MS, undefined, { signal })) {
    const seen = await readMembers(context);
    // The first cluster state of a new manager still lists the manager that it has replaced.
    const managerChanged = among(victims, beforeKill?.manager) && seen?.manager?.podUid !== beforeKill?.manager?.podUid;
    if (seen && !managerChanged && victims.every((victim) => among(seen.members, victim))) {
      beforeKill = { ...seen, at: Date.now() };
      secondsToElect = undefined;
      progress(waiting(DRILL_ARMED, `Watching ${names}, until the kill.`));
      continue;
    }
    if (seen && !beforeKill)
      throw new Blocked('NotMeasured', `No Job was watching when ${names} stopped. Request another drill.`);
    if (seen && secondsToElect === undefined && among(victims, beforeKill?.manager) && !among(victims, seen.manager)) {
      secondsToElect = elapsed();
      log.info(`${seen.manager?.name} was elected after ${secondsToElect} s.`);
    }
    const absent = (beforeKill?.members ?? victims).filter(
      ({ name }) => !seen?.members.some((member) => member.name === name),
    );
    const back = seen && absent.length === 0 && victims.some((victim) => !among(seen.members, victim));
    if (back && (await isGreen(context))) {
      const survivors = victims.filter((victim) => among(seen.members, victim)).map(({ name }) => name);
      if (survivors.length > 0)
        throw new Blocked('NotMeasured', `${listed(survivors)} did not stop with the rest. Request another drill.`);
      log.info(`The cluster had all its nodes and was green after ${elapsed()} s.`);
      return { secondsToElect, secondsToRecover: elapsed() };
    }
    const lack = !seen ? 'a manager' : absent.length > 0 ? listed(absent.map(({ name }) => name)) : 'green health';
    if (elapsed() > timeoutSeconds)
      throw new Blocked('NotRecovered', `After ${timeoutSeconds} s the cluster is still without ${lack}.`);
    progress(waiting('Recovering', `Waiting for ${lack}.`));
  }
};
