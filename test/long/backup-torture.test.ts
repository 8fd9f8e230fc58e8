import { expect } from 'chai';
import { sumBy } from 'es-toolkit';
import { cleanUpClusters } from '../harness/given.ts';
import { installRelease } from '../harness/release.ts';
import { needsSandbox } from '../harness/sandbox-powers.ts';
import { INTERRUPTIONS, MINUTES, ON_RELEASE, type Run, SEED, startRun, VERSIONS } from './backup-torture/run.ts';
import { torture } from './backup-torture/story.ts';
import { hits, kindsOwed, momentsOwed, printTally } from './backup-torture/tally.ts';

describe(`snapshots and restores that are interrupted at random, on ${VERSIONS.join(' and ')} (E2E_SEED=${SEED})`, () => {
  cleanUpClusters({ story: true });
  let runs: Run[];
  let pruned: number;

  before(async function () {
    needsSandbox(this);
    if (ON_RELEASE) await installRelease();
    runs = await Promise.all(VERSIONS.map(startRun));
  });

  it('restores what the snapshot holds or leaves the live data whole, and never waits for ever', async function () {
    this.timeout((MINUTES + 15) * 60_000);
    const results = await Promise.allSettled(runs.map(torture));
    printTally();
    const failures = results.flatMap((result) => (result.status === 'rejected' ? result.reason.message : []));
    if (failures.length > 0) throw new Error(failures.join('\n\n'));
    pruned = sumBy(results, (result) => (result.status === 'fulfilled' ? result.value : 0));
  });

  it(`has met ${INTERRUPTIONS} interruptions within ${MINUTES} minutes, of every kind on each version`, () => {
    expect(hits.length).to.be.at.least(INTERRUPTIONS);
    for (const version of VERSIONS) expect(kindsOwed(version), `too few on ${version}`).to.eql([]);
    expect(momentsOwed(), 'never hit').to.eql([]);
    if (INTERRUPTIONS >= 100) expect(pruned, 'snapshots that retention deleted').to.be.above(0);
  });
});
