import { waivableRule } from '../../../../shared/api/operation/spec.ts';
import type { DisruptionRequest } from '../../../../shared/planning/disruption-request.ts';
import { put, remove, resourceOf } from '../kubernetes/store.ts';
import { headOf } from '../operator/requests.ts';
import type { Random } from '../random.ts';
import { note, type World } from '../world.ts';
import { apply, type Happening } from './edits.ts';

const ask =
  (
    action: DisruptionRequest['action'],
    scopeOf: (world: World, choice: Random) => DisruptionRequest['scope'],
  ): Happening =>
  (world, choice) => {
    // Even the waivers that the CRD refuses for this type must do no harm.
    const waived = choice.chance(0.4) ? waivableRule.options.filter(() => choice.chance(0.6)) : [];
    const request = { key: `request-${++world.serial}`, action, scope: scopeOf(world, choice), waived };
    note(world, () => `REQUEST ${JSON.stringify(request).replaceAll('"', '')}`);
    const asked = [...world.api.pods.values(), ...world.api.claims.values()].map(({ uid }) => uid);
    world.requests.set(request.key, request);
    put(world, 'operations', request.key, { request, asked });
  };

const oneNode = ({ api }: World, choice: Random) => ({ node: choice.pick([...api.pods.keys()]) ?? 'none' });

/** The load changes, and every data pool that has no policy may be given one. */
const changeLoad: Happening = (world, choice) => {
  world.demand = { cpuMillis: choice.pick([500, 500, 1500, 3500]), bytes: choice.pick([2, 2, 30]) };
  note(world, `the load becomes ${JSON.stringify(world.demand)}`);
  const { spec } = resourceOf(world);
  if (!spec.pools.some(({ autoscaled }) => autoscaled))
    apply(world, { ...spec, pools: spec.pools.map((each) => ({ ...each, autoscaled: true })) });
};

export const requests: Record<string, Happening> = {
  restartNode: ask('Restart', oneNode),
  restartMany: ask('Restart', (world, choice) =>
    choice.chance(0.5) ? { pool: choice.pick(resourceOf(world).spec.pools).name } : {},
  ),
  replaceNode: ask('Replace', oneNode),
  drill: ask('Drill', (_, choice) =>
    choice.pick([{ pick: 'DataNode' }, { pick: 'ElectedManager' }, { zone: 'a' }, {}] as const),
  ),
  cancel(world) {
    const key = headOf(world.api)?.request.key;
    if (!key) return;
    note(world, `the user cancels ${key}`);
    if (resourceOf(world).record.disruption?.request === key) world.reached.add('a request was cancelled in progress');
    remove(world, 'operations', key);
  },
  changeLoad,
  stopAutoscaling(world) {
    const { spec } = resourceOf(world);
    apply(world, { ...spec, pools: spec.pools.map((each) => ({ ...each, autoscaled: false })) });
  },
};
