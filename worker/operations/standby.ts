import { setTimeout as sleep } from 'node:timers/promises';
import { isEqual } from 'es-toolkit';
import { stalled } from '../../shared/reason.ts';
import { isUserData } from '../backup/collapse.ts';
import { quoted } from '../backup/patterns.ts';
import { readLiveIndices } from '../gateway/index-list.ts';
import { reserveNames } from '../restore/auto-create.ts';
import { Blocked, type Context, type Implementation } from '../runtime/implementation.ts';
import { callInCluster } from '../runtime/until.ts';
import { snapshotChooser } from '../standby/choose.ts';
import { lossDetector, servedName } from '../standby/copies.ts';
import { promoteStandby } from '../standby/promote.ts';
import { closeStaged, serve } from '../standby/serve.ts';
import { stage } from '../standby/stage.ts';
import { readStandbyState, saveStandbyState, statusOf } from '../standby/state.ts';

const LONGEST_BACK_OFF_MS = 300_000;

/** Only a cluster without data becomes a standby, so that adding `spec.standby` by mistake changes nothing. */
async function becomeStandby(context: Context) {
  const { gateway, cluster, log } = context;
  const own = (await callInCluster(context, () => readLiveIndices(gateway))).map(({ name }) => name).filter(isUserData);
  if (own.length > 0)
    throw new Blocked(
      'StandbyNotEmpty',
      `Cluster ${cluster.name} has data of its own in ${quoted(own)}, so it does not become a standby. Remove spec.standby, or delete that data.`,
    );
  log.info(`Making ${cluster.name} a standby.`);
  return saveStandbyState(context, { clusterUUID: cluster.uuid, since: new Date().toISOString() });
}

export const follow: Implementation<'follow'> = async (request, context) => {
  const { log, signal } = context;
  const { pollMs, reported } = request;
  const choose = snapshotChooser(context, request);
  const isLost = lossDetector();
  log.info(`Following repository ${request.repository.name}.`);

  for (let failures = 0; ;) {
    const state = (await callInCluster(context, () => readStandbyState(context))) ?? (await becomeStandby(context));
    if (state.promotion) return state.promotion.at ? statusOf(state) : promoteStandby(context);
    const { held } = state;
    try {
      await callInCluster(context, () => reserveNames(context, ['*']));
      const { lost = [], refusals: [refusal] = [] } = held ? await serve(context, held, isLost) : {};
      // The staged copy may be the only one of such an index, so no snapshot may overwrite it.
      if (refusal) throw refusal;
      if (lost.length > 0) log.warn(`A node was lost with the data of ${quoted(lost.map(servedName))}.`);
      else if (!isEqual(statusOf(state), reported)) {
        await closeStaged(context, held, isLost);
        return statusOf(state);
      }
      const choice = await choose(held, lost.length > 0);
      if ('next' in choice) {
        const staged = await stage(context, request, choice.next, { before: held, isLost });
        if (staged) await saveStandbyState(context, { ...state, held: staged });
        continue;
      }
      context.progress(choice.wait);
      failures = 0;
    } catch (error) {
      if (!(error instanceof Blocked)) throw error;
      context.progress(stalled(error.reason, error.message));
      failures++;
    }
    await closeStaged(context, held, isLost);
    await sleep(Math.max(pollMs, Math.min(pollMs * 2 ** (failures - 1), LONGEST_BACK_OFF_MS)), undefined, { signal });
  }
};

export const promote: Implementation<'promote'> = (request, context) => promoteStandby(context, request);
