import { compact } from 'es-toolkit';
import { agreeing, listed, type Reason, stalled, waiting } from '../../reason.ts';
import { isUnreadyMember, problemOf, whyUnready } from '../pools/absence.ts';
import { whyRed } from '../pools/arrival.ts';
import { isLeaving, namesOf, nodesOf } from '../pools/nodes.ts';
import { rolesStillNeeded } from '../pools/roles.ts';
import { sameShape } from '../pools/volumes.ts';
import type { Node, PlanState } from '../state.ts';
import { quorumOf } from './quorum.ts';

/** Only the spec can fix a pool that has no revision left to return to. */
function poolsStillNeeded(nodes: Node[], role?: 'data' | 'manager'): Reason | undefined {
  const broken = nodes.find(({ pool, failing }) => failing && !pool.spec && (!role || pool.target?.[role]));
  if (!broken) return undefined;
  const message = `Pool ${broken.pool.name} has left the spec, but ${broken.name} does not run and the cluster may depend on its volume. Put the pool back, and remove it once the cluster is healthy.`;
  return stalled('PoolStillNeeded', message);
}

/** A resource that was applied again over kept claims may not name every pool that the cluster had. */
function claimsLeftOut({ observed }: PlanState, nodes: Node[], role: 'data' | 'manager'): Reason | undefined {
  const used = new Set(nodes.map(({ claim }) => claim));
  const left = observed.claims.filter(
    (claim) => claim.marks[role] && !claim.marks.retired && !claim.deleting && !used.has(claim),
  );
  if (left.length === 0) return undefined;
  const names = listed(left.map(({ node }) => node));
  return stalled('ClaimsLeftOut', `No pool uses the kept claim of ${names}. Put its pool back into the spec.`);
}

/** The reasons so far, with what is wrong with the nodes and their shards put in its place among them. */
export function withHealth(state: PlanState, earlier: Reason[]) {
  const { observation, pools } = state;
  const reasons = [...earlier];
  const nodes = nodesOf(pools);
  const [problem] = nodes.flatMap((node) => (node.joined ? [] : (problemOf(node) ?? [])));
  const unready = whyUnready(state, nodes);
  const cause = problem ?? (nodes.some(({ pod }) => pod?.unreadyCause) ? unready : undefined);
  // The cause comes before whatever is waiting on it, but after a refusal that explains it.
  if (cause) reasons.splice(reasons.findLastIndex((reason) => reason.stalled) + 1, 0, cause);

  const quorum = quorumOf(state);
  const red = whyRed(state);
  if (red || quorum?.reason === 'QuorumLost' || quorum?.reason === 'NodesStarting') {
    const role = red ? 'data' : 'manager';
    const lack = rolesStillNeeded(nodes, role) ?? poolsStillNeeded(nodes, role) ?? claimsLeftOut(state, nodes, role);
    if (lack) reasons.push(lack);
  }
  // No edit is taken back without a permit while any node is down.
  if (quorum?.reason === 'Unreachable') reasons.push(...compact([poolsStillNeeded(nodes)]));
  // Unless we have just restarted a node, every Job is waiting for this.
  const afterStalled = reasons.findLastIndex((reason) => reason.stalled) + 1;
  if (quorum) reasons.splice(state.record.returning.length > 0 || problem ? reasons.length : afterStalled, 0, quorum);
  // A Job may see a node before the observer does, but the next reconcile has only the observer's report.
  const seen = observation?.state === 'formed' && new Set(observation.members.map(({ podUid }) => podUid));
  const away = nodes
    .filter(({ joined, pod }) => !pod?.ready || (seen && !(joined && seen.has(pod.uid))))
    .filter((node) => !isUnreadyMember(state, node));
  if (unready && unready !== cause) reasons.push(unready);
  if (away.length > 0) {
    const say = away.some(({ failing }) => failing) ? stalled : waiting;
    reasons.push(say('NodesAbsent', `Waiting for ${listed(namesOf(away))} to join and be ready.`));
  }
  if (red) reasons.push(red);
  const unsized = pools.filter(
    ({ spec, set, nodes, wanted }) =>
      !set ||
      set.deleting ||
      (set.claim && spec?.claim && !sameShape(spec.claim, set.claim)) ||
      nodes.length < wanted ||
      nodes.some(isLeaving),
  );
  if (unsized.length > 0) {
    const names = listed(namesOf(unsized));
    const subject = agreeing(unsized.length, `Pool ${names} is`, `Pools ${names} are`);
    reasons.push(waiting('PoolsChanging', `${subject} not yet as the spec asks.`));
  }
  return reasons;
}
