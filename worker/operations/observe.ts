import { once } from 'node:events';
import { createServer } from 'node:http';
import type { ListenOptions } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { isEqual } from 'es-toolkit';
import { shardId } from '../../shared/contracts/cluster-state.ts';
import { LAYOUT_PATH } from '../../shared/contracts/jobs/layout.ts';
import type { Observation } from '../../shared/contracts/jobs/membership.ts';
import { OBSERVER_PORT } from '../../shared/contracts/jobs/protocol.ts';
import { listed } from '../../shared/reason.ts';
import { standingChecks } from '../checks/standing.ts';
import { watchDrift } from '../objects/drift.ts';
import type { Implementation } from '../runtime/implementation.ts';
import { layoutServer } from '../survey/layout.ts';
import { remoteWatch } from '../survey/remotes.ts';
import { sampler } from '../survey/sample.ts';

const SAMPLE_MS = 2000;
const RECENT_MS = 20_000;

function describe(seen: Observation) {
  if (seen.state !== 'formed') return seen.message;
  return [
    `Health is ${seen.health}${seen.health === 'yellow' && seen.settled ? ', only for replicas with nowhere to go' : ''}.`,
    `Members: ${listed(seen.members.map(({ name }) => name))}, on ${listed(seen.versions)}, managed by ${seen.manager}.`,
    ...(seen.redIndices.length > 0 ? [`Without a primary: ${listed(seen.redIndices, 5, seen.redIndexCount)}.`] : []),
    ...(seen.stuckRecovery ? [`A copy of ${shardId(seen.stuckRecovery)} does not begin to recover.`] : []),
    ...(seen.fullDisks.length > 0 ? [`Short of disk: ${listed(seen.fullDisks)}.`] : []),
  ].join(' ');
}

export const observeAt =
  (address: ListenOptions): Implementation<'observe'> =>
  async ({ lifetimeSeconds, ...extras }, context) => {
    const { log, signal } = context;
    log.info(`Observing ${context.cluster.name} for ${lifetimeSeconds} s.`);
    const endsAt = Date.now() + lifetimeSeconds * 1000;
    const sample = sampler(context, extras);
    let published: Observation | undefined;
    let currentAt = 0;
    const checks = standingChecks(context);
    const searchRemotes = remoteWatch(context);
    let saved = { size: false, mark: false };

    const serveLayout = layoutServer(context);
    const server = createServer((request, response) => {
      const { url } = request;
      if (url === LAYOUT_PATH) return serveLayout(request, response);
      const ready = Date.now() - currentAt < RECENT_MS;
      response.writeHead(url !== '/readyz' ? 404 : ready ? 200 : 503).end();
    });
    await once(server.listen(address), 'listening');
    try {
      do {
        const startedAt = Date.now();
        const { observation: seen, cause } = await sample();
        const sampledAt = Date.now();
        const checked =
          seen.state === 'formed' ? await checks.refresh(seen.members.map(({ name }) => name)) : undefined;
        const remotes = seen.state === 'formed' ? searchRemotes() : [];
        const observation = {
          ...seen,
          ...(checked && { findings: checked.handover.findings }),
          ...(remotes.length > 0 && { remotes }),
        };
        // The first size and the first mark are saved for the next observer. Later ones cause no write of their own.
        const toSave = checked?.toSave ?? saved;
        if (!isEqual(observation, published) || !isEqual(toSave, saved)) {
          await context.publishObservation(observation, checked?.handover);
          saved = toSave;
          if (!published || describe(observation) !== describe(published)) log.info(describe(observation), { cause });
          published = observation;
        }
        currentAt = sampledAt;
        await sleep(Math.max(0, Math.min(startedAt + SAMPLE_MS, endsAt) - Date.now()), undefined, { signal });
      } while (Date.now() < endsAt);
      return {};
    } finally {
      checks.close();
      server.close().closeAllConnections();
    }
  };

export const observe: Implementation<'observe'> = (input, context) =>
  Promise.race([observeAt({ port: OBSERVER_PORT })(input, context), watchDrift(context)]);
