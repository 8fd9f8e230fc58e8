import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../shared/logging.ts';
import { startApi } from '../http/server.ts';
import type { Installation } from '../runtime/context.ts';
import { watchNodeLeases } from '../runtime/node-leases.ts';
import { aborted } from '../runtime/timing.ts';
import { createElection } from './election.ts';
import { serveHealth } from './health.ts';
import { lead, startInformers } from './lead.ts';

/** Any reconcile is safe to interrupt, so work in progress gets only a moment before the Lease is released. */
const GRACE_MS = 1000;

/**
 * Waits for the Lease, then leads until the signal aborts. Throws if the Lease is lost, because only a new process is
 * sure to keep no state from its time as leader.
 */
export async function runManager(installation: Installation, signal: AbortSignal) {
  const { config, log, client } = installation;
  const election = createElection(installation);
  const api = startApi(installation, signal);
  const health = await serveHealth(config.healthPort, () => election.hasSeenLease() && api.ready() && !signal.aborted);
  const stopped = new AbortController();
  const nodeLeases = config.readNodes
    ? watchNodeLeases({ client, log, signal: stopped.signal, namespaces: [] })
    : undefined;
  const informers = startInformers(installation, stopped.signal);
  try {
    await election.win(signal);
    if (!signal.aborted) {
      log.info(`Leading as ${election.identity}, for ${config.namespaces.join(', ') || 'all namespaces'}.`);
      const term = new AbortController();
      const { parts, work } = lead({ ...installation, nodeLeases, informers }, election.leading, api, term.signal);
      const holding = election.hold(parts, term.signal);
      await Promise.race([aborted(signal), holding, work]).finally(() => term.abort());
      if (!signal.aborted) throw new Error('Lost the Lease, or could not renew it in time. Another replica may lead.');
      await Promise.all([holding, Promise.race([work, sleep(GRACE_MS, undefined, { ref: false })])]);
    }
    if (election.leading()) {
      await election.release().catch((error: unknown) => log.warn(`Cannot release the Lease: ${messageOf(error)}`));
    }
    await api.close(GRACE_MS);
    log.info('Stopped.');
  } finally {
    stopped.abort();
    health.close();
  }
}
