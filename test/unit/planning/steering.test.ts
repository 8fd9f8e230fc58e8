import { expect } from 'chai';
import { hasUndo, NOTHING_TO_UNDO } from '../../../shared/api/cluster/record.ts';
import type { ClusterState } from '../../../shared/contracts/cluster-state.ts';
import { applyWrite, blankClusterState } from '../../../shared/preview/membership.ts';
import { drainAction, restartAction, settleAction } from '../../../shared/safety/actions.ts';
import { steeredMembers } from '../../../shared/safety/steering.ts';
import { givenCluster } from './given.ts';

const member = (name: string, rest = {}) => ({
  ...{ name, id: name, podUid: `pod-${name}`, version: '2.19.1', holdsData: true, managerEligible: false },
  ...rest,
});
const manager = member('m', { holdsData: false, managerEligible: true });

/** Each shard is the names of the nodes that have a copy, one letter each. */
const stateOf = (nodes: string, shards: string[], changes = {}) =>
  ({
    ...blankClusterState('uuid', 'm'),
    members: [manager, ...[...nodes].map((name) => member(name))],
    voters: ['m'],
    shards: shards.flatMap((holders, shard) =>
      [...holders].map((node, n) => ({ index: 'orders', shard, primary: n === 0, state: 'STARTED', node })),
    ),
    ...changes,
  }) as ClusterState;

const asking = (nodes: string, rest = {}) => ({
  ...{ nodes: [...nodes].map((name) => ({ name })), expected: [], returning: [], retire: false, steerSearches: true },
  ...rest,
});
const restarting =
  (nodes: string, rest = {}) =>
  (situation) =>
    restartAction(asking(nodes, rest), situation);
const settling =
  (returning = []) =>
  (situation) =>
    settleAction({ expected: [], returning }, situation);

/** Takes a worker's actions until it waits or is done. `moments` has each instant at which it could be killed. */
function run(decide, { state, undo = NOTHING_TO_UNDO }) {
  const [actions, moments] = [[], []];
  let [flushed, searchesEnded] = [false, false];
  while (actions.length < 30) {
    const action = decide({ state, undo, now: 0, flushed, searchesEnded });
    if (action.kind === 'done' || action.kind === 'wait') return { state, undo, actions, moments, last: action };
    actions.push(action.kind === 'change' ? (action.write?.kind ?? 'record') : action.kind);
    flushed ||= action.kind === 'flush';
    searchesEnded = action.kind === 'awaitSearches';
    if (action.kind !== 'change') continue;
    ({ undo } = action);
    moments.push({ state, undo });
    if (action.write) state = applyWrite(state, action.write);
    moments.push({ state, undo });
  }
  throw new Error(`The worker does not come to an end: ${actions}`);
}

const steered = ({ state }) =>
  steeredMembers(state)
    .map(({ name }) => name)
    .join('');
const layers = ({ awareness }: ClusterState) => [awareness?.configured, awareness?.persistent, awareness?.transient];

describe('steering searches', () => {
  const three = stateOf('abc', ['ab', 'bc']);

  it('comes after the flush, and the wait for running searches comes last', () => {
    const done = run(restarting('a'), { state: three });
    expect(done.actions).to.eql(['settings', 'flush', 'settings', 'setWeights', 'settings', 'awaitSearches']);
    expect([steered(done), done.last.nodes]).to.eql(['a', ['a']]);
  });

  it('does nothing for a request that does not ask for it, as those of the release do not', () => {
    expect(run(restarting('a', { steerSearches: undefined }), { state: three }).actions).to.eql(['settings', 'flush']);
  });

  const usersOwn = [
    [{}, 'pod_uid'],
    [{ configured: 'zone' }, 'zone,pod_uid'],
    [{ configured: 'zone', persistent: '' }, 'pod_uid'],
    [{ configured: 'zone', persistent: 'rack, row' }, 'rack,row,pod_uid'],
    [{ persistent: 'rack', transient: 'zone' }, 'zone,pod_uid'],
    [{ persistent: 'rack', transient: '' }, 'pod_uid'],
    [{ transient: 'pod_uid' }, 'pod_uid'],
  ];
  for (const [awareness, meanwhile] of usersOwn) {
    it(`keeps the awareness ${JSON.stringify(awareness)} in force, and leaves nothing after a kill at any instant`, () => {
      const state = { ...three, awareness };
      const done = run(restarting('a'), { state });
      expect(done.moments.find(steered).state.awareness.transient).to.equal(meanwhile);
      expect(layers(done.state)).to.eql(layers(state));
      for (const moment of done.moments) {
        expect(steered(run(restarting('a'), moment))).to.equal('a');
        const settled = run(settling(), moment);
        expect([layers(settled.state), settled.state.weights?.attribute]).to.eql([layers(state), undefined]);
        expect(hasUndo(settled.undo)).to.equal(false);
      }
    });
  }

  it('keeps an edit that the user has made to its awareness value', () => {
    const { state, undo } = run(restarting('a'), { state: three }).moments.find(steered);
    const edited = { ...state, awareness: { transient: 'pod_uid,rack' } };
    expect(run(settling(), { state: edited, undo }).state.awareness.transient).to.equal('rack');
  });

  it('does not lift the weights when its Job runs again', () => {
    expect(run(restarting('a'), run(restarting('a'), { state: three })).actions).to.eql(['flush', 'awaitSearches']);
  });

  it('lasts while the node stops, and ends before the node is back', () => {
    const { state, undo } = run(restarting('a'), { state: three });
    const awaiting = settling([{ name: 'a', podUid: 'pod-a', until: '2030-01-01T00:00:00Z' }]);
    expect(run(awaiting, { state, undo }).actions).to.eql([]);
    const left = run(awaiting, {
      state: { ...state, members: state.members.filter(({ name }) => name !== 'a') },
      undo,
    });
    expect([left.actions, left.last.reason.reason]).to.eql([['clearWeights', 'record'], 'NodeReturning']);
    expect(left.state.allocation.transient).to.equal('primaries');
  });

  it('lasts while the node stops, also if the next Job is to drain that node', () => {
    const returning = [{ name: 'a', podUid: 'pod-a', until: '2030-01-01T00:00:00Z' }];
    const draining = (situation) => drainAction({ ...asking('a', { returning }), leaving: ['a'] }, situation);
    const { actions, last } = run(draining, run(restarting('a'), { state: three }));
    expect([actions, last.reason.reason]).to.eql([[], 'NodeReturning']);
  });

  it('is undone although the record is lost', () => {
    const { state } = run(restarting('a'), { state: three });
    expect(run(settling(), { state }).state.weights).to.eql({ version: 1, values: {} });
  });

  for (const attribute of ['zone', 'pod_uid']) {
    it(`leaves the user's weights for ${attribute} alone, also if they have replaced the operator's`, () => {
      const weights = { version: 4, attribute, values: { 'pod-a': 0, x: 1 } };
      const done = run(restarting('a'), { state: { ...three, weights } });
      expect(done.actions).to.eql(['settings', 'flush']);
      expect(done.last.unsteered).to.contain(`weights of its own, for "${attribute}"`);
      const { state, undo } = run(restarting('a'), { state: three });
      expect(run(settling(), { state: { ...state, weights }, undo }).state.weights).to.eql(weights);
    });
  }

  it('is left out if awareness would move the shards off a node that lacks the attribute', () => {
    const withForeign = (rest) => ({ ...three, members: [...three.members, member('x', { podUid: '', ...rest })] });
    expect(run(restarting('a'), { state: withForeign({}) }).last.unsteered).to.contain('data node x');
    expect(steered(run(restarting('a'), { state: withForeign({ holdsData: false }) }))).to.equal('a');
  });

  it('is left out for the only data node, and for a node without the data role', () => {
    expect(run(restarting('a'), { state: stateOf('a', ['a']) }).actions).to.eql(['settings', 'flush']);
    expect(run(restarting('m'), { state: three }).actions).to.eql([]);
  });

  it('cuts a batch to half of the data nodes, among which warm and search nodes count', () => {
    const state = stateOf('abc', ['ac', 'bc']);
    expect(run(restarting('ab'), { state }).last.nodes).to.eql(['a']);
    const members = [...state.members, member('w', { holdsData: false, specialised: true })];
    const done = run(restarting('ab'), { state: { ...state, members } });
    expect([done.last.nodes, steered(done)]).to.eql([['a', 'b'], 'ab']);
    expect(done.state.weights.values).to.include({ 'pod-c': 1, 'pod-w': 1 });
  });

  it('needs no weights for a drained node, but waits for the searches of its old copies', () => {
    const draining = (situation) => drainAction({ ...asking('a'), leaving: ['a'] }, situation);
    expect(run(draining, { state: stateOf('abc', ['bc']) }).actions).to.eql(['settings', 'awaitSearches']);
  });

  it('reaches a running Job when the user turns it off', () => {
    const cluster = givenCluster();
    cluster.desired.steerSearches = true;
    cluster.ask('Restart', { node: 'logs-data-0' });
    cluster.reconcile();
    expect(cluster.jobIn('disruption').input).to.include({ steerSearches: true });
    cluster.desired.steerSearches = false;
    cluster.reconcile();
    expect(cluster.jobIn('disruption')).to.equal(undefined);
  });
});
