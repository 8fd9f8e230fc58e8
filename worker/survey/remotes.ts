/** Searches each remote cluster beside the observer's health samples. */
import { remoteProbes, type RemoteProbe, type RemoteResult } from '../../shared/contracts/jobs/remotes.ts';
import { keys } from '../../shared/contracts/jobs/protocol.ts';
import { parseJson } from '../../shared/json.ts';
import { messageOf } from '../../shared/logging.ts';
import { OpenSearchError, Unreachable } from '../gateway/errors.ts';
import { searchRemote } from '../gateway/remotes.ts';
import { createGateway } from '../gateway/transport.ts';
import type { Context } from '../runtime/implementation.ts';

type Outcome = RemoteResult['outcome'];

const TIMEOUT_MS = 10_000;
const USUAL_PAUSE_MS = 10_000;

/** A node logs each connection that fails, and tries dozens for one search. */
const LONGEST_PAUSE_MS = 30_000;
const FIRST_RETRY_MS = 2000;

const NOT_A_NODE = /non-server node|transport client authentication|nodes_dn|node certificate/i;
const NOT_CONFIGURED = /no such remote cluster|does not have the .*role/;

function outcomeOf(error: unknown): Outcome {
  // A node that answers health samples in time is waiting for the remote.
  if (error instanceof Unreachable) return error.message.includes('no answer within') ? 'unreachable' : 'unknown';
  if (!(error instanceof OpenSearchError) || NOT_CONFIGURED.test(error.reason)) return 'unknown';
  if (NOT_A_NODE.test(error.reason)) return 'refuses';
  // The remote has accepted the node, and has then found no role for the user of the operator's certificate.
  if (error.status === 403) return 'answers';
  return [401, 429].includes(error.status) ? 'unknown' : 'unreachable';
}

/** Returns a function that starts the searches which are due, and gives the results so far. It never waits. */
export function remoteWatch(context: Pick<Context, 'connection' | 'signal' | 'log' | 'watched'>) {
  const { connection, signal, log } = context;
  const known = new Map<string, { outcome?: Outcome; dueAt: number; failures: number }>();
  const idOf = ({ name, address }: RemoteProbe) => `${name} at ${address}`;

  async function search({ name }: RemoteProbe): Promise<{ outcome: Outcome; cause?: string }> {
    // The other address leads to the managers, which may lack the role. Each new connection may reach another node.
    const gateway = createGateway({ ...connection, urls: connection.urls.slice(0, 1) }, signal);
    try {
      const { _clusters: clusters } = await searchRemote(gateway, name, TIMEOUT_MS);
      return { outcome: !clusters ? 'unknown' : clusters.successful > 0 ? 'answers' : 'skipped' };
    } catch (error) {
      return { outcome: outcomeOf(error), cause: messageOf(error) };
    } finally {
      gateway.reconnect();
    }
  }

  async function refresh(probe: RemoteProbe) {
    const id = idOf(probe);
    const last = known.get(id) ?? { dueAt: 0, failures: 0 };
    if (Date.now() < last.dueAt) return;
    known.set(id, { ...last, dueAt: Infinity });
    const { outcome, cause } = await search(probe);
    if (signal.aborted || !known.has(id)) return;
    const failures = outcome === 'answers' ? 0 : last.failures + 1;
    const pauseMs = failures === 0 ? USUAL_PAUSE_MS : Math.min(FIRST_RETRY_MS * failures, LONGEST_PAUSE_MS);
    // One search may fail only because a node on either side is restarting.
    const shown = last.outcome === 'answers' && failures === 1 ? last.outcome : outcome;
    if (shown !== last.outcome) log.info(`The search of remote cluster ${id} ends as "${shown}".`, { cause });
    known.set(id, { outcome: shown, dueAt: Date.now() + pauseMs, failures });
  }

  return (): RemoteResult[] => {
    const probes = parseJson(remoteProbes, context.watched(keys.watchedRemotes)) ?? [];
    for (const id of known.keys()) if (!probes.some((probe) => idOf(probe) === id)) known.delete(id);
    for (const probe of probes) void refresh(probe);
    return probes.flatMap((probe) => {
      const outcome = known.get(idOf(probe))?.outcome;
      return outcome ? { ...probe, outcome } : [];
    });
  };
}
