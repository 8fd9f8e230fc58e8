import { setTimeout as sleep } from 'node:timers/promises';
import { isEqual } from 'es-toolkit';
import type { Logger } from 'winston';
import { handover, intended } from '../../shared/contracts/jobs/checks.ts';
import { keys, type Result } from '../../shared/contracts/jobs/protocol.ts';
import { parseJson } from '../../shared/json.ts';
import { messageOf } from '../../shared/logging.ts';
import { createGateway } from '../gateway/transport.ts';
import { Blocked, type Context, Failed, type Implementations } from './implementation.ts';
import { type JobConfigMap, type JobConfigMapOptions, openJobConfigMap, Stop } from './job-config-map.ts';
import { reportProgress } from './progress.ts';
import { parseRequest, undoIn } from './request.ts';

type Options = Omit<JobConfigMapOptions, 'lifetime'> &
  Pick<Context, 'namespaceId'> & { implementations: Implementations };

const REREAD_MS = 2000;
const OBSERVER_REREAD_MS = 5000;

async function keepReading(configMap: JobConfigMap, everyMs: number, signal: AbortSignal) {
  for (;;) {
    await sleep(everyMs, undefined, { signal });
    await configMap.refresh();
  }
}

/** Only the operations that a rolling restart needs may use the admin's password, which cannot reach system indices. */
const FOR_RESTARTS = ['observe', 'join', 'settle', 'restart', 'drain'];

async function perform(
  configMap: JobConfigMap,
  { log, namespaceId, implementations }: Options,
  signal: AbortSignal,
  isRerun: boolean,
) {
  const { operation, cluster, connection, podUids, perform } = parseRequest(configMap.data(), implementations);
  const reading = keepReading(configMap, operation === 'observe' ? OBSERVER_REREAD_MS : REREAD_MS, signal);
  const gateway = { ...createGateway(connection, signal, { mayLogIn: FOR_RESTARTS.includes(operation) }), podUids };
  const working = perform({
    cluster,
    connection,
    namespaceId,
    requestUid: configMap.uid(),
    isRerun,
    gateway,
    log,
    signal,
    progress: reportProgress(log, (reason) => configMap.write({ [keys.progress]: reason }), signal),
    confirmWanted: configMap.refresh,
    undo: () => undoIn(configMap.data()),
    recordUndo: (next, previous) =>
      configMap.write({ [keys.undo]: next }, (data) => {
        // Compare the records after a JSON round trip. A write whose reply was lost has already stored `next`.
        const known = [previous, next].map((undo) => undoIn({ [keys.undo]: JSON.stringify(undo) }));
        if (!known.some((undo) => isEqual(undo, undoIn(data))))
          throw new Error('another run of this Job made a change');
      }),
    watched: (key) => configMap.data()[key],
    publishDrift: (tickets, dates) => configMap.write({ [keys.drifted]: tickets, [keys.creationDates]: dates }),
    intended: () => parseJson(intended, configMap.data()[keys.intended]),
    handover: () => parseJson(handover, configMap.data()[keys.handover]),
    publishObservation: (observation, next) =>
      configMap.write({ [keys.observation]: observation, ...(next && { [keys.handover]: next }) }),
  });
  return Promise.race([working, reading]).finally(gateway.reconnect);
}

const resultOf = (error: unknown): Result =>
  error instanceof Blocked
    ? { outcome: 'blocked', reason: error.reason, message: error.message }
    : { outcome: 'failed', retryable: !(error instanceof Failed), message: messageOf(error) };

function logResult(log: Logger, result: Result) {
  if (result.outcome === 'succeeded') log.info('Succeeded.');
  else if (result.outcome === 'blocked') log.warn(`Blocked: ${result.message}`);
  else log.error(`Failed: ${result.message}`);
}

/** Runs one request, writes its result, and returns the exit code. */
export async function runJob(options: Options) {
  const { log } = options;
  const lifetime = new AbortController();
  const configMap = openJobConfigMap({ ...options, lifetime });
  try {
    await configMap.refresh();
    let isRerun = false;
    await configMap.write({ [keys.started]: new Date().toISOString() }, (data) => (isRerun = keys.started in data));
    if (isRerun) log.info('Continuing where an earlier run of this Job stopped.');

    const working = new AbortController();
    const result = await perform(configMap, options, AbortSignal.any([lifetime.signal, working.signal]), isRerun).then(
      (output): Result => ({ outcome: 'succeeded', output }),
      resultOf,
    );
    working.abort();
    await configMap.write({ [keys.result]: result });
    logResult(log, result);
    return result.outcome === 'failed' ? 1 : 0;
  } catch (error) {
    const stop: unknown = lifetime.signal.reason;
    if (!(stop instanceof Stop)) throw error;
    log.log(stop.exitCode === 0 ? 'info' : 'error', stop.message);
    return stop.exitCode;
  }
}
