import { setMaxListeners } from 'node:events';
import type { Context, Controller, Installation, Service } from '../runtime/context.ts';
import { createEnsure } from '../runtime/ensure.ts';
import { createFollowing } from '../runtime/follow.ts';
import { createInformers, type Informers } from '../runtime/informers.ts';
import { watchMachines } from '../runtime/machines.ts';
import { countRun } from '../runtime/metrics.ts';
import { publishStatus, type Reporting } from '../runtime/operator-status.ts';
import { type Part, supervise } from '../runtime/supervisor.ts';
import { aborted, pause } from '../runtime/timing.ts';
import { trackWrites } from '../runtime/writes.ts';
import { prepareController, runController } from './controllers.ts';
import { measureLeader, trueConditions } from './metrics.ts';

/** Every replica keeps the caches, so that a standby need not list a whole fleet when it takes over. */
export function startInformers({ config, log, client, controllers, services }: Installation, signal: AbortSignal) {
  const all = [...controllers, ...services];
  const subControllers = controllers.flatMap((controller) => controller.subControllers ?? []);
  const informers = createInformers(
    { client, log, signal, namespaces: config.namespaces },
    {
      whole: [...all.map(({ kind }) => kind), ...subControllers.flatMap(({ kinds }) => kinds)],
      owned: all.flatMap(({ owns }) => owns),
    },
  );
  const { cache } = informers;
  for (const controller of controllers) prepareController(controller, cache);
  for (const service of services) service.prepare?.(cache);
  for (const kind of subControllers.flatMap(({ kinds }) => kinds)) cache.summarize(kind, trueConditions);

  async function announce() {
    while (!informers.isSettled() && !signal.aborted) await pause(100, signal);
    if (!signal.aborted) log.info('Filled the caches.');
  }
  void announce();
  return informers;
}

/**
 * Starts the controllers and services, whose `work` lasts until the signal aborts. Each waits until its caches hold
 * everything that the previous leader wrote.
 */
export function lead(
  installation: Installation & Pick<Context, 'nodeLeases'> & { informers: Informers },
  leading: () => boolean,
  api: Reporting,
  signal: AbortSignal,
) {
  const { config, log, client, namespace, controllers, services, informers } = installation;
  setMaxListeners(0, signal);
  informers.catchUp();
  const watching = { client, log, signal, namespaces: config.namespaces };
  const followed = controllers.flatMap(({ follows }) => follows);
  const following = createFollowing(watching, followed);
  const machines = config.readNodes && controllers.length > 0 ? watchMachines(watching) : undefined;
  const leadership = { client, informers, following, machines, leading };
  const kubernetes = trackWrites(leadership);
  const ensure = createEnsure(kubernetes, informers);
  const context: Context = {
    config,
    ownNamespace: namespace,
    log,
    kubernetes,
    cache: informers.cache,
    ensure,
    machines,
    nodeLeases: installation.nodeLeases,
  };
  const watchersOf = ({ kind, owns }: Controller | Service) => [kind, ...owns].flatMap(informers.watchers);

  function partsOf(controller: Controller): Part[] {
    let reconciledAt: number | undefined;
    const reconcile: Controller['reconcile'] = (...args) =>
      controller.reconcile(...args).finally(() => (reconciledAt = Date.now()));
    // A sub-controller works inside its controller's reconcile.
    const common = { intervalMs: 0, workedAt: () => reconciledAt };
    return [
      {
        ...common,
        name: `controller.${controller.name}`,
        watchers: [...watchersOf(controller), ...controller.follows.flatMap(following.watchers)],
        run: () => runController({ ...controller, reconcile }, context, leadership, signal),
      },
      ...(controller.subControllers ?? []).map(({ name, kinds }) => ({
        ...common,
        name: `controller.${name}`,
        watchers: kinds.flatMap(informers.watchers),
        run: () => aborted(signal),
      })),
    ];
  }

  const parts: Part[] = [
    ...controllers.flatMap(partsOf),
    ...services.map((service) => ({
      name: `service.${service.name}`,
      watchers: watchersOf(service),
      intervalMs: service.intervalMs,
      run: () =>
        countRun(service.name, () => service.run({ ...context, log: log.child({ service: service.name }) }, signal)),
    })),
  ];
  const supervised = parts.map((part) => supervise(part, log, signal));
  const reporting = [...supervised, api];
  measureLeader({ cache: informers.cache, parts: reporting, leading });
  const publishing = publishStatus(context, namespace, reporting, signal);
  return { parts: reporting, work: Promise.all([publishing, ...supervised.map((part) => part.stopped)]) };
}
