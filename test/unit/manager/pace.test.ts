import { mock } from 'node:test';
import { expect } from 'chai';
import { range } from 'es-toolkit';
import { requeueAfter } from '../../../controller/reconcile/requeue.ts';

describe('the pace of revisits', () => {
  const visit = (count, pace) =>
    range(count)
      .map((number) => requeueAfter(`pace/${number}`, pace).againInMs)
      .at(-1);
  afterEach(() => void visit(3000, undefined));

  it('slows with the number of clusters that share it, within bounds', () => {
    expect([10, 1000, 3000].map((count) => visit(count, 'resting'))).to.eql([15_000, 60_000, 120_000]);
    expect([10, 250, 3000].map((count) => visit(count, 'busy'))).to.eql([2000, 10_000, 15_000]);
    expect(visit(1, 'resting')).to.equal(15_000);
  });

  describe('of a cluster in which nothing changes', () => {
    beforeEach(() => mock.timers.enable({ apis: ['Date'], now: 1e12 }));
    afterEach(() => mock.timers.reset());

    let fleetSize;
    const givenFleet = (size) => visit((fleetSize = size), 'resting');
    const revisit = (more = {}) => requeueAfter('pace/0', 'resting', { isQuiet: true, fleetSize, ...more }).againInMs;
    function pausesAfterChange(times) {
      const pauses = [requeueAfter('pace/0', 'resting').againInMs];
      while (pauses.length < times) pauses.push((mock.timers.tick(pauses.at(-1)), revisit()));
      return pauses.map((ms) => ms / 1000);
    }

    it('slows further in a large fleet, until the next change', () => {
      givenFleet(1000);
      for (let run = 0; run < 2; run++) expect(pausesAfterChange(8)).to.eql([60, 60, 120, 240, 480, 960, 1800, 1800]);
    });

    it('stays the same for 8 clusters', () => {
      givenFleet(8);
      expect(pausesAfterChange(5)).to.eql([15, 15, 15, 15, 15]);
    });

    it("is never late for the observer's successor", () => {
      givenFleet(1000);
      pausesAfterChange(7);
      expect([5000, -5000].map((ms) => revisit({ dueAt: Date.now() + ms }))).to.eql([5000, 60_000]);
    });

    it("is spread after a new leader's first look", () => {
      const pauses = range(1000).map((number) =>
        requeueAfter(`pace/${number}`, 'resting', { isQuiet: true, fleetSize: 1000 }),
      );
      const minutes = pauses.slice(0, 200).map(({ againInMs }) => Math.floor(againInMs / 60_000));
      expect(new Set(minutes).size).to.be.above(15);
    });
  });
});
