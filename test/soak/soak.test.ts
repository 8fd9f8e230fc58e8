import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { chunk, median } from 'es-toolkit';
import { askRestore } from '../harness/backups.ts';
import { cleanUpClusters } from '../harness/given.ts';
import { needsSandbox } from '../harness/sandbox-powers.ts';
import { eventually } from '../harness/wait.ts';
import { changes, END_SECONDS } from './changes.ts';
import { ENDING_THE_LEADER, faults, awaitLeader } from './faults.ts';
import { drawing, MINUTES, type Run, say, SEED, startRun } from './run.ts';

/** The resident set rises and falls by about this much between two garbage collections. */
const MEMORY_NOISE = 1.15;

describe(`${MINUTES} minutes of changes and faults (E2E_SEED=${SEED})`, function () {
  this.timeout((MINUTES + 20) * 60_000);
  // The writes are read back even if the cluster has not converged.
  cleanUpClusters();
  const [done, hits] = [{}, {}];
  let run: Run;
  let draw: Record<'change' | 'fault', ReturnType<typeof drawing>>;
  let rounds = 0;

  /** One change, with up to two faults while it goes on. It ends when the cluster is ready and has nothing left over. */
  async function round() {
    const { cluster, random, spared } = run;
    const change = draw.change();
    const planned = Array.from({ length: random.pick([0, 1, 1, 2]) }, () => ({
      fault: draw.fault((name) => !spared || !ENDING_THE_LEADER.includes(name)),
      afterMs: random.below(random.pick([2000, 15_000])),
      victim: random.below(6000),
    }));
    say(`Round ${++rounds}: ${change}`);
    const end = await changes[change](run, `round-${rounds}`);
    for (const { fault, afterMs, victim } of planned) {
      await sleep(afterMs);
      const hit = await faults[fault](run, victim);
      if (hit) hits[fault] = (hits[fault] ?? 0) + 1;
      say(`  ${fault}: ${hit ? `killed ${hit}` : 'none was running'}`);
    }
    await end(planned.length > 0);
    done[change] = (done[change] ?? 0) + 1;
    await cluster.ready({ patient: true, seconds: END_SECONDS });
    await cluster.until('green health', ({ status }) => status.health === 'green', { seconds: END_SECONDS });
    await eventually('nothing to be left over', async () => expect(await cluster.leftovers()).to.eql([]), {
      seconds: 120,
    });
  }

  async function roundsFor(minutes: number, afterEach = async () => {}) {
    for (const end = Date.now() + minutes * 60_000; Date.now() < end; await afterEach()) await round();
  }

  before(async function () {
    needsSandbox(this);
    run = await startRun();
    draw = { change: drawing(run, Object.keys(changes)), fault: drawing(run, Object.keys(faults)) };
  });

  after(() =>
    say(`E2E_SEED=${SEED}: ${rounds} rounds. Changes: ${JSON.stringify(done)}. Faults: ${JSON.stringify(hits)}`),
  );

  it('converges after each change, whatever is killed', () => roundsFor(MINUTES * 0.6));

  it("keeps one leader's memory flat while the rest goes on", async () => {
    const leader = await awaitLeader();
    run.spared = leader.spec.nodeName;
    const samples = [];
    await roundsFor(MINUTES * 0.4, async () => {
      const reply = await fetch(`http://${leader.status.podIP}:8081/metrics`, { signal: AbortSignal.timeout(20_000) });
      const lines = (await reply.text()).matchAll(/^(process_\w+) (\S+)$/gm);
      samples.push(Object.fromEntries([...lines].map(([, name, value]) => [name, Number(value)])));
    });
    expect(new Set(samples.map((one) => one.process_start_time_seconds)).size, 'processes').to.equal(1);
    const megabytes = samples.map((one) => Math.round(one.process_resident_memory_bytes / 1e6));
    say(`The leader's memory after each round, in MB: ${megabytes.join(', ')}`);
    expect(megabytes.length, 'rounds').to.be.at.least(4);
    const [earlier, later] = chunk(megabytes, Math.ceil(megabytes.length / 2)).map((half) => median(half));
    expect(later).to.be.at.most(earlier * MEMORY_NOISE);
  });

  it('has made every kind of change, and met every kind of fault', () => {
    expect(done).to.have.all.keys(Object.keys(changes));
    expect(hits).to.have.all.keys(Object.keys(faults));
  });

  it('has every write that came before its last snapshot in that snapshot', async () => {
    const { cluster } = run;
    if (!run.backup) await (await changes.snapshot(run, 'last'))(false);
    const { snapshot, ids } = run.backup;
    const renamed = { snapshot, renamePattern: '.+', renameReplacement: 'restored' };
    const { phase, message } = await (await askRestore(cluster, 'last', renamed)).ended();
    expect(phase, message).to.equal('Complete');
    const { count } = await cluster.call('POST', '/restored/_count', { query: { ids: { values: ids } } });
    expect(count, 'writes in the snapshot').to.equal(ids.length);
  });

  it('has lost no acknowledged write', async () => {
    const writes = await run.witness.stop();
    say(`Witness: ${JSON.stringify(writes)}`);
    expect(writes.lostWrites).to.equal(0);
  });
});
