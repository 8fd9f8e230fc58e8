import { uniq } from 'es-toolkit';
import compare from 'semver/functions/compare.js';
import type { MountedRepository } from '../../shared/api/backup/cluster-fields.ts';
import { isActive } from '../../shared/contracts/cluster-state.ts';
import type { LastCopy, Observation, StuckRecovery } from '../../shared/contracts/jobs/membership.ts';
import type { InputOf } from '../../shared/contracts/jobs/operations.ts';
import { messageOf } from '../../shared/logging.ts';
import { STAGED_PREFIX } from '../../shared/names.ts';
import { lastCopiesOf } from '../../shared/safety/last-copies.ts';
import {
  membersOf,
  nameOf,
  type Timeouts,
  readHealth,
  readState,
  nodeList,
  type NodeList,
} from '../gateway/cluster.ts';
import { isNoManager, OpenSearchError, refusedWith, Unreachable } from '../gateway/errors.ts';
import { readLayout } from '../gateway/layout.ts';
import { describeNodes } from '../gateway/nodes.ts';
import type { Context } from '../runtime/implementation.ts';
import { clusterStateReader } from './cluster-state.ts';
import { readFullness } from './disks.ts';
import { loadMeter } from './load.ts';
import { readMountedRepositories } from './mounts.ts';
import { recoveringIndices, stuckRecoveryFinder } from './stuck-recovery.ts';

/** This is longer than a normal election, and short enough that a dead node delays a sample by only 3 s. */
const QUICK: Timeouts = { serverSeconds: 2, timeoutMs: 3000 };
const DETAIL: Timeouts = { serverSeconds: 1, timeoutMs: 5000 };

const RED_INDICES_NAMED = 5;

const DISKS_MS = 20_000;
const SETTLED_MS = 30_000;
const UNSETTLED_MS = 4000;

const isStaged = (index: string) => index.startsWith(STAGED_PREFIX) || index.startsWith('.ds-');

type Failure = Exclude<Observation, { state: 'formed' }>;

/** The message depends only on the kind of fault, so that a long outage is written to the ConfigMap only once. */
function failure(error: unknown, urls: string[], last: Failure | undefined): Failure {
  const sinceOf = (state: Failure['state']) => (last?.state === state && last.since) || new Date().toISOString();
  if (isNoManager(error))
    return { state: 'no-manager', message: 'No cluster manager is elected.', since: sinceOf('no-manager') };
  const since = sinceOf('unreachable');
  const isBusy = refusedWith(error, 429, 500, 502, 503, 504);
  const said = (message: string): Failure => ({ state: 'unreachable', message, ...(!isBusy && { since }) });
  if (error instanceof OpenSearchError) return said(`OpenSearch answers with status ${error.status}.`);
  if (!(error instanceof Unreachable)) return said('OpenSearch gives a reply that cannot be read.');
  return /certificate|SSL routines/.test(error.message)
    ? said(`No verified TLS connection can be made to ${urls.join(' or ')}. The observer's log has the cause.`)
    : said(`No node answers at ${urls.join(' or ')}.`);
}

/** Returns a function that takes one sample. For a green cluster whose members are unchanged, it makes two calls. */
export function sampler(
  { gateway, cluster, connection, log, signal }: Context,
  { measured = [], lastCopies, mounted, standby }: Omit<InputOf<'observe'>, 'lifetimeSeconds'> = {},
) {
  const meter = loadMeter({ gateway, cluster }, measured, DETAIL);
  const readClusterState = clusterStateReader(gateway, { timeouts: DETAIL });
  const findStuckRecovery = stuckRecoveryFinder(gateway, DETAIL);
  let recovering: string[] = [];
  let stuckRecovery: StuckRecovery | undefined;
  let versions = new Map<string, string | undefined>();
  let disks = { at: 0, full: new Map<string, boolean>() };
  let shards = { state: '', until: 0, settled: false, stuck: false, redIndices: [] as string[], serves: false };
  let last: { state: string; copies: LastCopy[] } | undefined;
  let mounts: { state: string; repositories: MountedRepository[] } | undefined;

  async function refreshVersions({ nodes }: NodeList) {
    const running = Object.entries(nodes);
    if (running.every(([, node]) => versions.get(node.ephemeral_id))) return;
    const described = await describeNodes(gateway, DETAIL);
    versions = new Map(
      running.map(([id, { ephemeral_id: run }]) => [run, versions.get(run) ?? described[id]?.version]),
    );
  }

  async function refreshDisks() {
    if (Date.now() - disks.at < DISKS_MS) return;
    disks = { at: Date.now(), full: new Map([...disks.full, ...(await readFullness(gateway, DETAIL))]) };
  }

  async function refreshShards({ state_uuid }: NodeList) {
    if (shards.state === state_uuid && Date.now() < shards.until) return;
    shards = { ...shards, settled: false, stuck: false, serves: false };
    const copies = (await readClusterState()).state.shards;
    recovering = recoveringIndices(copies);
    const missing = copies.filter((copy) => !isActive(copy));
    const settled = missing.every((copy) => !copy.primary && copy.obstacle?.nowhereToGo);
    const lost = missing.filter(({ primary, state }) => primary && state === 'UNASSIGNED');
    const redIndices = uniq(lost.map(({ index }) => index));
    const stuck = lost.length > 0 && missing.every(({ primary, obstacle }) => !primary || obstacle);
    const until = Date.now() + (settled ? SETTLED_MS : UNSETTLED_MS);
    // A standby's staged copy has no primary for a moment whenever it is closed, and no client searches it.
    const serves = !!standby && missing.every(({ primary, index }) => !primary || isStaged(index));
    shards = { state: state_uuid, until, settled, stuck, redIndices, serves };
  }

  async function refreshRecoveries(state: NodeList) {
    await refreshShards(state);
    stuckRecovery = await findStuckRecovery(recovering);
  }

  async function refreshLastCopies({ state_uuid }: NodeList) {
    if (!lastCopies || last?.state === state_uuid) return;
    last = undefined;
    const { nodeList, ...layout } = await readLayout(gateway, DETAIL);
    last = { state: nodeList.state_uuid, copies: lastCopiesOf({ ...layout, members: membersOf(nodeList) }) };
  }

  async function refreshMounts({ state_uuid }: NodeList) {
    if (mounted && mounts?.state !== state_uuid)
      mounts = { state: state_uuid, repositories: await readMountedRepositories(gateway, DETAIL) };
  }

  async function formed(): Promise<Observation> {
    const reported = await readHealth(gateway, QUICK);
    const state = await readState(gateway, nodeList, QUICK);
    if (reported === 'green') stuckRecovery = undefined;
    // A detail that cannot be read must not keep the observer from reporting health.
    const details = [
      refreshVersions(state),
      refreshDisks(),
      refreshLastCopies(state),
      refreshMounts(state),
      meter.refresh(state),
      ...(reported === 'green' ? [] : [refreshRecoveries(state)]),
    ];
    for (const detail of await Promise.allSettled(details)) {
      if (detail.status === 'rejected') log.debug(`A detail is missing from this sample: ${messageOf(detail.reason)}`);
    }
    const health = reported === 'red' && shards.serves ? 'yellow' : reported;
    const members = membersOf(state, gateway);
    const running = Object.values(state.nodes).flatMap((node) => versions.get(node.ephemeral_id) ?? []);
    const redIndices = health === 'red' ? shards.redIndices : [];
    return {
      state: 'formed',
      uuid: state.cluster_uuid,
      members: members.map(({ name, podUid }) => ({ name, podUid })),
      health,
      settled: health === 'green' || (health === 'yellow' && shards.settled),
      manager: nameOf(state, state.cluster_manager_node),
      versions: uniq(running).sort(compare),
      redIndices: redIndices.slice(0, RED_INDICES_NAMED),
      ...(redIndices.length > RED_INDICES_NAMED && { redIndexCount: redIndices.length }),
      ...(health === 'red' && shards.stuck && { primariesStuck: true }),
      ...(stuckRecovery && { stuckRecovery }),
      fullDisks: members.filter(({ id }) => disks.full.get(id)).map(({ name }) => name),
      ...(measured.length > 0 && { load: meter.current() }),
      ...(last && { lastCopies: last.copies }),
      ...(mounts && { mounted: mounts.repositories }),
    };
  }

  let failed: Failure | undefined;
  return async (): Promise<{ observation: Observation; cause?: string }> => {
    const startedAt = Date.now();
    try {
      const observation = await formed().catch((error: unknown) => {
        // Only one node may be faulty, so retry on another, unless time-outs have already delayed the report.
        if (Date.now() - startedAt > QUICK.timeoutMs * 1.5) throw error;
        gateway.reconnect();
        return formed();
      });
      signal.throwIfAborted();
      failed = undefined;
      return { observation };
    } catch (error) {
      signal.throwIfAborted();
      failed = failure(error, connection.urls, failed);
      return { observation: failed, cause: messageOf(error) };
    }
  };
}
