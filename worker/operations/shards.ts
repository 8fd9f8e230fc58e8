import { isActive, type ClusterState } from '../../shared/contracts/cluster-state.ts';
import type { OutputOf } from '../../shared/contracts/jobs/operations.ts';
import { messageOf } from '../../shared/logging.ts';
import { waiting } from '../../shared/reason.ts';
import { describeMissing, diagnosisOf } from '../../shared/safety/diagnosis.ts';
import { checkOnce } from '../checks/once.ts';
import { isNoManager } from '../gateway/errors.ts';
import { retryFailedShards } from '../gateway/indices.ts';
import { Blocked, type Implementation } from '../runtime/implementation.ts';
import { until, untilInCluster } from '../runtime/until.ts';
import { clusterStateReader } from '../survey/cluster-state.ts';

/** This is longer than a normal election. After it, the diagnosis reports that the cluster does not answer. */
const DIAGNOSIS_TIMEOUT_MS = 10_000;

const missingIn = ({ shards }: ClusterState) => shards.filter((copy) => !isActive(copy));

export const diagnose: Implementation<'diagnose'> = async ({ intended, shown = [] }, context) => {
  context.log.info(`Finding out what is wrong with ${context.cluster.name}, if anything is.`);
  const readClusterState = clusterStateReader(context.gateway);
  const deadline = Date.now() + DIAGNOSIS_TIMEOUT_MS;
  const diagnosis = await until<OutputOf<'diagnose'>>(context, async () => {
    try {
      const { state } = await readClusterState();
      const members = state.members.map(({ name }) => name);
      const checks = intended && (await checkOnce(context, { intended, members }, shown));
      return { done: { ...diagnosisOf(state), checks } };
    } catch (error) {
      if (Date.now() < deadline) throw error;
      const finding = isNoManager(error) ? 'No cluster manager is elected.' : messageOf(error);
      return { done: { summary: `Health is unknown. ${finding}`, findings: [finding] } };
    }
  });
  for (const finding of diagnosis.findings) context.log.info(finding);
  return diagnosis;
};

export const retry: Implementation<'retry'> = async (_, context) => {
  const { gateway, log } = context;
  const before = await untilInCluster(context, async () => {
    const missing = missingIn((await clusterStateReader(gateway)()).state).length;
    await context.confirmWanted();
    log.info(`Retrying the allocation of failed shards. Copies that are not live: ${missing}.`);
    await retryFailedShards(gateway);
    return { done: missing };
  });
  const readClusterState = clusterStateReader(gateway);
  return untilInCluster<{ assigned: number }>(context, async () => {
    const missing = missingIn((await readClusterState()).state);
    const recovering = missing.filter(({ obstacle }) => !obstacle);
    if (recovering.length > 0)
      return { wait: waiting('ShardsRecovering', `Copies still to start: ${recovering.length}.`) };
    const stuck = missing.filter(({ primary, obstacle }) => primary || !obstacle?.nowhereToGo);
    if (stuck.length > 0) throw new Blocked('ShardsStillUnassigned', describeMissing(stuck, 2).join(' '));
    return { done: { assigned: Math.max(0, before - missing.length) } };
  });
};
