import { compact, maxBy } from 'es-toolkit';
import { revisionName } from '../../names.ts';
import { type Reason, stalled, waiting } from '../../reason.ts';
import type { RevisionInfo } from '../model.ts';
import { combine, forEach, type Node, own, type PlanState, type Pool, type StageResult, withResult } from '../state.ts';
import { whyUnready } from './absence.ts';
import { sameSpec, storedRevision, withChanges } from './nodes.ts';
import { highestOn, isOlder, type Versions } from './versions.ts';

function causeOf(state: PlanState, node: Node) {
  const { name, pod, claim, pool } = node;
  const problem = (pod ? (claim?.problem ?? pod.problem) : pool.set?.problem)?.message;
  if (pod?.crashLooping && problem) return problem;
  const late = `${name} did not rejoin within ${Math.round(state.desired.rejoinMs / 1000)} s.`;
  return `${whyUnready(state, [node])?.message ?? late}${problem ? ` ${problem}` : ''}`;
}

/** The last good revision, unless a later version has started anywhere: its nodes could not rejoin, or open their volumes. */
const fallbackOf = ({ good }: Pool, { highest }: Versions) =>
  good && !isOlder(good.version, highest) ? good : undefined;

/** Promotes a template on which a node has joined, and fails one on which a node has not. */
function checkCanaries(state: PlanState, pool: Pool, versions: Versions): StageResult {
  const { desired, record, pools } = state;
  const template = pool.set?.revision;
  if (!template || template.id === own(record.good, pool.name)) return {};
  // An edit's canary may have been started by an earlier operator, from its own rendering.
  const edited = !sameSpec(template, pool.good);
  const canaries = pool.nodes.filter(
    ({ pod }) => !pod || (edited ? sameSpec(pod.revision, template) : pod.revision.id === template.id),
  );

  const proven = canaries.find(({ joined }) => joined);
  if (proven) {
    const good = storedRevision(state, proven) ?? template;
    return {
      record: { good: { ...record.good, [pool.name]: good.id } },
      pools: pools.map((other) => (other === pool ? withChanges(pool, { good }) : other)),
    };
  }
  // Without an edit, a pod that finds no room is not the template's fault, and one that is refused may be.
  const failed = canaries.find(({ pod, failing }) =>
    edited ? failing : pod ? failing && pod.scheduled : failing || (pool.set?.acknowledged && pool.set.problem),
  );
  const goodId = own(record.good, pool.name);
  if (!failed || !goodId || record.failed || !sameSpec(template, pool.spec?.revision)) return {};
  const message = `${edited ? '' : 'The pod template of this version of the operator failed. '}${causeOf(state, failed)}`;
  if (fallbackOf(pool, versions)) {
    const revision = failed.pod?.revision.id ?? template.id;
    return { record: { failed: { pool: pool.name, revision, generation: desired.generation, message } } };
  }
  const advice = pool.good
    ? `It is not rolled back, because OpenSearch ${versions.highest} has started. Fix the spec and keep that version.`
    : `It is not rolled back, because ConfigMap ${revisionName(desired.name, pool.name, goodId)}, which held the last good revision, has been deleted. Put the earlier spec back.`;
  return { reasons: [stalled('CanaryFailed', `${message} ${advice}`)] };
}

/** The revision that a pool keeps while it cannot have the spec's. */
function revisionToKeep(state: PlanState, pool: Pool, versions: Versions): RevisionInfo | undefined {
  const started = pool.nodes.filter(({ pod }) => pod?.startedAt !== undefined);
  const newest = maxBy(started, ({ pod }) => pod?.since ?? -1);
  const known = [fallbackOf(pool, versions), pool.set?.revision, newest && storedRevision(state, newest), pool.good];
  // A pool that left the spec while it had no StatefulSet needs one to be emptied, even if no pod has ever started.
  if (!pool.spec) known.push(...pool.nodes.map((node) => storedRevision(state, node)));
  // A template may have been taken back just as its version started, and must then go forward again.
  const opened = highestOn(pool.nodes);
  const kind = known.find(Boolean)?.volume;
  return (
    known.find((info) => info && !isOlder(info.version, opened)) ??
    state.observed.revisions.get(pool.name)?.findLast(({ version, volume }) => version === opened && volume === kind)
  );
}

/**
 * The spec's revision if its ConfigMap is stored, or else the one in use that was rendered from the same spec. A cluster
 * that may not be changed stores none, and its status still compares the nodes with the spec.
 */
function askedOf({ desired, observed }: PlanState, { name, spec, set, good }: Pool) {
  const asked = spec?.revision;
  if (observed.revisions.get(name)?.some(({ id }) => id === asked?.id)) return asked;
  const inUse = [set?.revision, good].find((info) => sameSpec(info, asked));
  return inUse ?? (desired.paused || observed.incomplete ? asked : undefined);
}

/** An edit that failed is not tried again for a new operator's sake. A rendering that failed gives way to the next. */
function isStillAsked(state: PlanState, pool: Pool, id: string) {
  const asked = askedOf(state, pool);
  if (!asked || asked.id === id) return true;
  const failed = state.observed.revisions.get(pool.name)?.find((info) => info.id === id);
  if (!sameSpec(failed, asked)) return false;
  return !sameSpec(failed, pool.good) || pool.nodes.some(({ pod }) => pod?.revision.id === id);
}

function targetOf(state: PlanState, pool: Pool, versions: Versions): { target?: RevisionInfo; reason?: Reason } {
  const held = revisionToKeep(state, pool, versions);
  // A version that is not cleared holds back an edit, and not a new rendering of what the pool has anyway.
  const cleared = versions.cleared || sameSpec(held, pool.spec?.revision);
  if (!cleared || (state.record.failed && held) || !pool.spec?.revision) return { target: held };
  const asked = askedOf(state, pool);
  if (!asked) {
    const message = `Waiting for the ConfigMap with the new pod template of pool ${pool.name} to be stored.`;
    return { target: held, reason: waiting('TemplatePending', message) };
  }
  if (!held || asked.volume === held.volume) return { target: asked };
  const message = `Pool ${pool.name} cannot change in place from ${held.volume} to ${asked.volume}. Give the pool a new name as well: new nodes then join, and the old ones are drained and removed.`;
  return { target: held, reason: stalled('VolumeKindChanged', message) };
}

/** Gives each pool its `target`. */
export function chooseRevisions(given: PlanState, versions: Versions): StageResult {
  const { desired, record, pools } = given;
  const stillFailed = pools.some(
    (pool) =>
      record.failed?.pool === pool.name &&
      record.failed.generation === desired.generation &&
      isStillAsked(given, pool, record.failed.revision) &&
      record.failed.revision !== pool.good?.id &&
      fallbackOf(pool, versions),
  );
  const cleared = record.failed && !stillFailed ? { record: { failed: undefined } } : {};
  const canaries = forEach(withResult(given, cleared), pools, (state, pool) => checkCanaries(state, pool, versions));
  const checked = combine(cleared, canaries);
  const state = withResult(given, checked);
  const targets = state.pools.map((pool) => ({ pool, ...targetOf(state, pool, versions) }));
  return combine(checked, {
    pools: targets.map(({ pool, target }) => withChanges(pool, { target })),
    reasons: compact(targets.map(({ reason }) => reason)),
  });
}

export function rollbackReasons({ record: { failed } }: PlanState) {
  if (!failed) return [];
  const message = `Pool ${failed.pool} is back on its last good revision; the next edit tries again. ${failed.message}`;
  return [stalled('RolledBack', message)];
}
