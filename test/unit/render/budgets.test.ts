import { expect } from 'chai';
import { omit } from 'es-toolkit';
import { renderBudgets } from '../../../controller/workloads/render/budgets.ts';
import { closeBudgets, closeExistingBudgets } from '../../../controller/workloads/write/budgets.ts';
import { budgets, pods } from '../../../shared/kubernetes/kinds.ts';
import { labels } from '../../../shared/names.ts';
import { givenCluster } from './given.ts';

const POLICY = 'unhealthyPodEvictionPolicy';

/** Each budget's name and allowance, and the pools that it leaves out. The pool `data` has two nodes. */
const budgetsFor = (pdb, decision) =>
  renderBudgets(givenCluster({ pool: { pdb: { enable: true, ...pdb } } }), {
    open: true,
    disrupting: false,
    ...decision,
  }).map(({ spec: { selector, ...allowance } }) => ({
    ...omit(allowance, [POLICY]),
    without: selector.matchExpressions?.find(({ operator }) => operator === 'NotIn')?.values ?? [],
  }));

describe("a pool's own budget", () => {
  it('stands beside ours while its volumes outlive their machines', () => {
    expect(budgetsFor({ minAvailable: 1 }, { local: ['managers'], guarded: ['managers'], open: false })).to.eql([
      { maxUnavailable: 0, without: ['data'] },
      { minAvailable: 1, without: [] },
    ]);
  });

  it('is closed while its nodes may have a last copy on volumes of an unknown kind', () => {
    expect(budgetsFor({ minAvailable: 1 }, { guarded: ['data'] })[1]).to.eql({ maxUnavailable: 0, without: [] });
  });

  it('gives way to ours if its data is local', () => {
    for (const pdb of [
      {},
      { maxUnavailable: 2 },
      { maxUnavailable: '1%' },
      { minAvailable: 1 },
      { minAvailable: '50%' },
    ])
      expect(budgetsFor(pdb, { local: ['data'] }), JSON.stringify(pdb)).to.eql([{ maxUnavailable: 1, without: [] }]);
  });

  it('stays if it allows no eviction at all, since ours would allow one', () => {
    for (const pdb of [{ maxUnavailable: 0 }, { maxUnavailable: '0%' }, { minAvailable: 2 }, { minAvailable: '51%' }]) {
      expect(budgetsFor(pdb, { local: ['data'] })).to.eql([
        { maxUnavailable: 1, without: ['data'] },
        { ...pdb, without: [] },
      ]);
    }
  });
});

describe("a closed budget beside a pod that is outside every StatefulSet's size", () => {
  const CLOSED = { minAvailable: 1_000_000 };
  const extraPod = { open: false, extraPod: true };

  it('has an integer minAvailable, whoever has closed it', () => {
    expect(budgetsFor({}, extraPod)).to.eql([
      { ...CLOSED, without: ['data'] },
      { maxUnavailable: 1, without: [] },
    ]);
    for (const [pdb, why] of [[{}, { disrupting: true }], [{}, { guarded: ['data'] }], [{ maxUnavailable: 0 }]])
      expect(budgetsFor(pdb, { ...extraPod, ...why })[1]).to.eql({ ...CLOSED, without: [] });
  });

  const ofPool = { labels: { [labels.pool]: 'data' } };
  const set = { metadata: { ...ofPool, uid: 'set' }, spec: { replicas: 1 } };
  const pod = (name: string, ownerReferences = [{ uid: 'set' }]) => ({
    metadata: { ...ofPool, name, ownerReferences },
  });

  /** The cluster's budget as that decision left it, in an API server whose apply keeps a bound that it is not given. */
  function given(decision, nodes = []) {
    const cluster = givenCluster();
    const [budget] = renderBudgets(cluster, { disrupting: false, ...decision });
    const write = async ({ spec }) => {
      budget.spec = JSON.parse(JSON.stringify({ ...budget.spec, ...spec }, (_, value) => value ?? undefined));
      return budget;
    };
    const context = {
      cache: { ofCluster: (kind) => (kind === budgets ? [budget] : kind === pods ? nodes : [set]) },
      kubernetes: { get: async () => budget, patch: (_kind, _ref, patch) => write(patch) },
      ensure: (_kind, object) => write(object),
    };
    return { cluster, context, bounds: () => ({ ...omit(budget.spec, [POLICY]), selector: undefined }) };
  }

  it('counts as closed before a permit is spent, and takes the usual form again', async () => {
    const { cluster, context, bounds } = given({ open: true });
    expect(await closeBudgets(context, cluster, extraPod)).to.eql({ evicting: false });
    expect(bounds()).to.eql({ ...CLOSED, selector: undefined });
    await closeBudgets(context, cluster, {});
    expect(bounds()).to.eql({ maxUnavailable: 0, selector: undefined });
  });

  it('is made, and kept, by a reconcile that has no plan', async () => {
    for (const [decision, nodes, expected] of [
      [{ open: true }, [pod('logs-data-0')], { maxUnavailable: 0 }],
      [{ open: false }, [pod('logs-data-0', [])], CLOSED],
      [{ open: true }, [pod('logs-data-1')], CLOSED],
      [extraPod, [], CLOSED],
    ]) {
      const { cluster, context, bounds } = given(decision, nodes);
      await closeExistingBudgets(context, { metadata: cluster });
      expect(bounds()).to.eql({ ...expected, selector: undefined });
    }
  });
});

describe('a pod that is not ready (P18)', () => {
  /** Whether the cluster's budget, and that of the pool `data` if it has one, let such a pod be evicted. */
  const mayGo = (pdb, decision) =>
    renderBudgets(givenCluster({ pool: { pdb } }), { open: false, disrupting: false, ...decision }).map(
      ({ spec }) => spec[POLICY] === 'AlwaysAllow',
    );

  it('may be evicted under a closed budget if every volume there outlives its machine', () => {
    expect(mayGo(undefined, {})).to.eql([true]);
    expect(mayGo({ enable: true }, { local: ['managers'] })).to.eql([false, true]);
  });

  it('may not if the budget selects a pod with local data, or while a node restarts', () => {
    expect(mayGo(undefined, { local: ['data'] })).to.eql([false]);
    expect(mayGo({ enable: true }, { local: ['data'] })).to.eql([false]);
    expect(mayGo({ enable: true }, { disrupting: true })).to.eql([false, false]);
  });

  it('may not if the user allows no eviction at all', () => {
    expect(mayGo({ enable: true, maxUnavailable: 0 }, {})).to.eql([true, false]);
  });
});
