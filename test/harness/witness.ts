/** A client that writes and searches all through a change, then checks that every acknowledged write is there. */
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { chunk } from 'es-toolkit';
import type { Cluster } from './cluster.ts';
import { eventually } from './wait.ts';

const PAUSE_MS = 400;

export async function startWitness(cluster: Cluster, { shards = 4, replicas = 1, minutes = 30 } = {}) {
  const index = `witness-${randomBytes(3).toString('hex')}`;
  await cluster.createIndex(index, { number_of_shards: shards, number_of_replicas: replicas });
  const acknowledged: string[] = [];
  const problems: string[] = [];
  const counts = { searches: 0, failedWrites: 0, failedSearches: 0, healthSamples: 0, wentRed: false };
  const stopped = new AbortController();
  const deadline = Date.now() + minutes * 60_000;

  async function repeat(step: (turn: number) => Promise<void>, onFailure: () => void) {
    for (let turn = 0; !stopped.signal.aborted && Date.now() < deadline; turn++) {
      await step(turn).catch((error) => {
        onFailure();
        problems.push(`${new Date().toISOString()} ${error.message.slice(0, 400)}`);
      });
      await sleep(PAUSE_MS);
    }
  }
  async function write(turn: number) {
    await cluster.call('PUT', `/${index}/_doc/${turn}?timeout=20s`, { turn });
    acknowledged.push(String(turn));
  }
  async function search() {
    counts.searches++;
    const { _shards, timed_out } = await cluster.call(
      'GET',
      `/${index}/_search?size=1&allow_partial_search_results=false`,
    );
    if (timed_out || _shards.failed > 0 || _shards.successful < _shards.total)
      throw new Error(`partial search: ${JSON.stringify(_shards)}`);
  }
  async function sampleHealth() {
    const { status } = await cluster.call('GET', '/_cluster/health');
    counts.healthSamples++;
    if (status !== 'red') return;
    counts.wentRed = true;
    throw new Error('health is red');
  }
  const running = Promise.all([
    repeat(write, () => counts.failedWrites++),
    repeat(search, () => counts.failedSearches++),
    repeat(sampleHealth, () => {}),
  ]);

  async function countLost() {
    let lost = 0;
    for (const ids of chunk(acknowledged, 1000)) {
      const { docs } = await cluster.call('POST', `/${index}/_mget?_source=false`, { ids });
      const unreadable = docs.find((doc) => doc.error && doc.error.type !== 'index_not_found_exception');
      if (unreadable) throw new Error(JSON.stringify(unreadable.error));
      lost += ids.length - docs.filter((doc) => doc.found).length;
    }
    return { lost };
  }
  async function halt() {
    stopped.abort();
    await running;
  }
  const wrote = (count: number) =>
    eventually(`${count} acknowledged writes`, () => acknowledged.length >= count && counts.healthSamples > 0);
  cluster.onDestroy(halt);
  await wrote(1);

  return {
    index,
    /** The ids of the acknowledged writes so far. */
    ids: () => [...acknowledged],
    wrote,
    /** Stops, reads every acknowledged write back, and deletes the index so that it hinders no later change. */
    async stop() {
      await halt();
      if (Date.now() > deadline) throw new Error(`The witness watches for ${minutes} minutes, and missed the end.`);
      const { lost } = await eventually('the witness to read its writes back', countLost);
      await cluster.request('DELETE', `/${index}`);
      if (problems.length > 0)
        console.log(`The witness met ${problems.length} problem(s):\n${problems.slice(0, 8).join('\n')}`);
      return { acknowledged: acknowledged.length, lostWrites: lost, ...counts };
    },
  };
}

/** For `expect(await witness.stop()).to.include(UNHARMED)`. */
export const UNHARMED = { lostWrites: 0, failedSearches: 0, wentRed: false };
