import { isEqual, sortBy } from 'es-toolkit';
import { hasUndo } from '../../../../shared/api/cluster/record.ts';
import { type Layered, splitNames } from '../../../../shared/contracts/cluster-state.ts';
import { nodeName } from '../../../../shared/names.ts';
import { lossWith } from '../invariants/evictions.ts';
import { resourceOf } from '../kubernetes/store.ts';
import { isMajority } from '../opensearch/state.ts';
import { scaledDesired } from '../operator/autoscaler.ts';
import { headOf } from '../operator/requests.ts';
import { CLUSTER, specOf } from '../spec.ts';
import { tick } from '../tick.ts';
import { note, Violation, type World } from '../world.ts';
import { reviveHosts, wakeDeposed } from './faults.ts';
import { restWhileCordoned } from './machines.ts';
import { fixSpec, remedies } from './remedies.ts';

const MOST_TICKS = 1500;

/** Longer than any back-off or time-out. */
const MOST_IDLE_TICKS = 40;

/** A fault has destroyed a voter, and no majority is left. The operator must report that, and never repair it. */
function isDoomed({ cluster, blame, reached, api, volumes }: World) {
  if (reached.has('a cluster was lost before its UUID was recorded')) return true;
  if (!cluster || cluster.manager || !cluster.voters.some((id) => blame.lostVolumes.has(id))) return false;
  const holders = [...api.pods.values(), ...[...api.claims.values()].filter(({ marks }) => !marks.retired)];
  const left = holders.map(({ uid }) => volumes.get(uid)?.id).filter((id) => !blame.lostVolumes.has(id));
  return !isMajority(cluster, left);
}

function followAdvice(world: World) {
  const { changes } = world;
  // Trying an edit again is always possible, so it would keep the user from any other advice.
  for (const { reason } of sortBy(world.lastPlan.reasons, [({ reason }) => Number(reason === 'RolledBack')])) {
    if (world.changes === changes) remedies[reason]?.(world, resourceOf(world).spec);
  }
}

function expectSame(what: string, actual: unknown, expected: unknown) {
  if (isEqual(actual, expected)) return;
  throw new Violation('nothing left behind', `${what}: ${JSON.stringify(actual)}, not ${JSON.stringify(expected)}`);
}

function checkOutcome(world: World) {
  const { cluster, api } = world;
  const { record, spec } = resourceOf(world);
  const desired = scaledDesired(api);
  const nodes = desired.pools.flatMap((pool) =>
    Array.from({ length: pool.replicas }, (_, ordinal) => ({ name: nodeName(CLUSTER, pool.name, ordinal), pool })),
  );
  const running = cluster.members.map(({ name, revision }) => `${name} ${specOf(revision)}`);
  expectSame('members', running.sort(), nodes.map(({ name, pool }) => `${name} ${specOf(pool.revision)}`).sort());
  const templates = desired.pools.map(({ name, revision }) => api.sets.get(name)?.revision.id ?? revision.id);
  expectSame(
    'templates',
    templates,
    desired.pools.map(({ revision }) => revision.id),
  );
  const older = nodes.filter(({ name, pool }) => api.pods.get(name).revision.id !== pool.revision.id);
  expectSame(
    'older templates',
    world.lastPlan.summary.nodesWithOlderTemplate ?? [],
    older.map(({ name }) => name),
  );
  if (older.length > 0) world.reached.add('a node kept an older rendering');
  expectSame('temporary nodes', record.temporaryNodes, undefined);
  expectSame('pods', api.pods.size, nodes.length);
  for (const { name, pool } of nodes.filter((node) => node.pool.claim)) {
    const { capacity, storageClass, marks, grownByHand } = api.claims.get(name);
    const kept = grownByHand && capacity > pool.claim.bytes;
    if (kept) world.reached.add('a claim that was grown by hand was kept');
    const wanted = [kept ? capacity : pool.claim.bytes, pool.claim.storageClass ?? storageClass, cluster.uuid];
    expectSame(`the claim of ${name}`, [capacity, storageClass, marks.uuid], wanted);
  }
  const names = ({ persistent, transient }: Layered) => [splitNames(persistent), splitNames(transient)];
  const values = ({ persistent, transient }: Layered) => [persistent, transient];
  expectSame('allocation exclusions', names(cluster.excludedNames), names(cluster.users.excludedNames));
  // A restart of every manager forgets the user's transient value, and the operator may put it back.
  expectSame('allocation', values(cluster.allocation).includes('primaries'), false);
  if (cluster.users.allocation.transient)
    expectSame('allocation', values(cluster.allocation), values(cluster.users.allocation));
  const { awareness, weights, users } = cluster;
  const transient = users.awareness.transient ?? (awareness.transient === 'zone' ? 'zone' : undefined);
  expectSame('awareness', values(awareness), [users.awareness.persistent, transient]);
  expectSame('routing weights', weights?.attribute && weights, users.weights);
  expectSame('voting exclusions', [...new Set(cluster.excludedVotes.map(({ name }) => name))], cluster.users.votes);
  expectSame('the cluster setting', cluster.setting, spec.setting || undefined);
  expectSame('the initial managers', api.bootstrap.get(CLUSTER)?.managers ?? [], []);
  expectSame('the record', [hasUndo(record.undo), record.disruption, record.uuid], [false, undefined, cluster.uuid]);
  expectSame('the rollout', [record.rolloutSlot, record.rolledBack], [undefined, undefined]);
  expectSame(
    'the budget is open',
    api.budget.get(CLUSTER).open,
    !cluster.members.some((member) => lossWith(world, member)),
  );
}

/** Faults stop. The cluster must become Ready, match the spec, and then be left alone. */
export async function calmDown(world: World, { byHand = true } = {}) {
  note(world, 'CALM');
  reviveHosts(world);
  world.pace = 1;
  world.failing = undefined;
  world.partitionedUntil = 0;
  world.leader.stuckUntil = {};
  for (const run of world.runs) run.hungUntil = undefined;
  world.idleTicks = 0;
  if (byHand) fixSpec(world);
  await restWhileCordoned(world);

  for (let ticks = 0, idle = 0; ticks < MOST_TICKS && idle < MOST_IDLE_TICKS; ticks++) {
    idle = (await tick(world)) ? 0 : idle + 1;
    if (idle === 0) continue;
    if (isDoomed(world)) return void world.reached.add('faults destroyed the quorum');
    if (idle >= 4 && byHand) followAdvice(world);
    if (world.lastPlan.reasons.length > 0 || headOf(world.api) || idle < 4) continue;
    if (world.deposed.length > 0) {
      await wakeDeposed(world);
      continue;
    }
    expectSame('steps at rest', world.lastPlan.steps, []);
    checkOutcome(world);
    return void world.reached.add('converged');
  }
  const reasons = world.lastPlan.reasons.map(({ reason, message }) => `\n  ${reason}: ${message}`);
  if (world.lastPlan.request) reasons.push(`\n  the request: ${JSON.stringify(world.lastPlan.request)}`);
  throw new Violation('converges', `${world.lastPlan.reasons.map(({ reason }) => reason)}${reasons.join('')}`);
}
