/**
 * Clients that search without a pause through the client Service, on kept-alive connections. Every search fetches a
 * document from every shard, so it fails if a node stops between its query phase and its fetch phase.
 *
 *   const load = await startSearchLoad(cluster);
 *   await cluster.scale('nodes', 2);
 *   expect(await load.stop()).to.include(NO_FAILED_SEARCH);
 */
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { Agent, request as httpRequest } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect as connectTls } from 'node:tls';
import type { Cluster } from './cluster.ts';
import { openConnection } from './connection.ts';
import type { Endpoint } from './opensearch.ts';

const MAX_MINUTES = 20;
const TIMEOUT_MS = 60_000;
/** A client then opens a new connection, so that nodes that have returned coordinate searches too. */
const SEARCHES_PER_CONNECTION = 500;
const PAUSE_AFTER_FAILURE_MS = 100;

/** An agent with one kept-alive connection. */
function agentFor({ host, port, ca, servername = host }: Endpoint) {
  const agent = new Agent({ keepAlive: true, maxSockets: 1 });
  agent.createConnection = (_options, done) => {
    openConnection(host, port).then(
      (socket) => done(null, ca ? connectTls({ socket, ca, servername }) : socket),
      (error) => done(error, undefined),
    );
    return undefined;
  };
  return agent;
}

/** Resolves to nothing if the node closed a connection that had served a request before, and had sent no reply. */
async function get({ host, port, auth }: Endpoint, agent: Agent, path: string) {
  const request = httpRequest({ host, port, path, auth, agent, signal: AbortSignal.timeout(TIMEOUT_MS) });
  request.on('error', () => {});
  try {
    const [response] = await once(request.end(), 'response');
    return { status: response.statusCode as number, reply: await text(response) };
  } catch (error) {
    if (request.reusedSocket && ['ECONNRESET', 'EPIPE'].includes(error.code)) return undefined;
    throw error;
  }
}

async function addOneDocumentToEachShard(cluster: Cluster, index: string, shards: number) {
  const filled = new Set<number>();
  for (let routing = 0; filled.size < shards; routing++) {
    if (routing > 50 * shards) throw new Error(`Found no routing value for some shards of ${index}`);
    const [[{ shard }]] = (await cluster.call('GET', `/${index}/_search_shards?routing=${routing}`)).shards;
    if (!filled.has(shard)) await cluster.call('PUT', `/${index}/_doc/${shard}?routing=${routing}&refresh`, { shard });
    filled.add(shard);
  }
}

/** `pauseMs` is each client's pause between searches. Without one, `clients` searches are in flight at any instant. */
export async function startSearchLoad(cluster: Cluster, { shards = 3, replicas = 1, clients = 4, pauseMs = 0 } = {}) {
  const index = `searched-${randomBytes(3).toString('hex')}`;
  await cluster.createIndex(index, { number_of_shards: shards, number_of_replicas: replicas });
  await addOneDocumentToEachShard(cluster, index, shards);
  const endpoint = await cluster.endpoint();
  // A node is asked for one shard at a time, so the first shards wait longer for the fetch phase.
  const path = `/${index}/_search?size=${shards}&_source=false&max_concurrent_shard_requests=1`;
  const counts = { searches: 0, errorReplies: 0, partialResults: 0, unanswered: 0, reconnects: 0 };
  const problems: string[] = [];
  const stopped = new AbortController();
  const deadline = Date.now() + MAX_MINUTES * 60_000;

  async function fail(kind: keyof typeof counts, detail: string) {
    counts[kind]++;
    problems.push(`${new Date().toISOString()} ${kind}: ${detail.slice(0, 400)}`);
    await sleep(PAUSE_AFTER_FAILURE_MS);
  }
  async function search(agent: Agent) {
    counts.searches++;
    let answer = await get(endpoint, agent, path);
    if (!answer) {
      counts.reconnects++;
      answer = await get(endpoint, agent, path);
    }
    if (answer?.status !== 200) return fail('errorReplies', `${answer?.status} ${answer?.reply}`);
    const { _shards, timed_out, hits } = JSON.parse(answer.reply);
    if (timed_out || _shards.failed > 0 || hits.hits.length < shards)
      await fail('partialResults', JSON.stringify(_shards));
  }
  async function client() {
    const agent = agentFor(endpoint);
    for (let turn = 1; !stopped.signal.aborted && Date.now() < deadline; turn++) {
      await search(agent).catch((error) => fail('unanswered', error.message));
      if (turn % SEARCHES_PER_CONNECTION === 0) agent.destroy();
      if (pauseMs > 0) await sleep(pauseMs);
    }
    agent.destroy();
  }
  const running = Promise.all(Array.from({ length: clients }, client));
  async function halt() {
    stopped.abort();
    await running;
  }
  cluster.onDestroy(halt);

  return {
    index,
    /** The counts so far. */
    counts: () => ({ ...counts }),
    /** Stops, prints the counts, and deletes the index so that it hinders no later change. */
    async stop() {
      await halt();
      if (Date.now() > deadline) throw new Error(`The load lasts ${MAX_MINUTES} minutes, and missed the end.`);
      await cluster.request('DELETE', `/${index}`);
      console.log([`Search load: ${JSON.stringify(counts)}`, ...problems.slice(0, 8)].join('\n'));
      return { ...counts };
    },
  };
}

/** For `expect(await load.stop()).to.include(NO_FAILED_SEARCH)`. */
export const NO_FAILED_SEARCH = { errorReplies: 0, partialResults: 0, unanswered: 0 };
