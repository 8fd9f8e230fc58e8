import { expect } from 'chai';
import { renderBudgets } from '../../../controller/cluster/render/budgets.ts';
import { givenCluster } from './given.ts';

/** Each budget's name and allowance, and the pools that it leaves out. The pool `data` has two nodes. */
const budgetsFor = (pdb, decision) =>
  renderBudgets(givenCluster({ pool: { pdb: { enable: true, ...pdb } } }), {
    open: true,
    disrupting: false,
    ...decision,
  }).map(({ spec: { selector, ...allowance } }) => ({
    ...allowance,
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
