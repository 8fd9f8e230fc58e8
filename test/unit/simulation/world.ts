import type { PoolScaling } from '../../../shared/api/cluster/autoscaling.ts';
import { type ClusterRecord, NOTHING_TO_UNDO } from '../../../shared/api/cluster/record.ts';
import type { Observation } from '../../../shared/contracts/jobs/membership.ts';
import type { DisruptionRequest } from '../../../shared/planning/disruption-request.ts';
import type {
  Desired,
  Observed,
  ObservedClaim,
  ObservedJob,
  ObservedPod,
  ObservedSet,
  Seen,
} from '../../../shared/planning/model.ts';
import type { Plan } from '../../../shared/planning/plan.ts';
import type { Rules } from '../../../shared/safety/rules.ts';
import type { Cluster, Process, Volume } from './opensearch/state.ts';
import type { Controller } from './operator/reconciler.ts';
import type { Run } from './operator/workers.ts';
import { randomFrom } from './random.ts';
import type { Rendering, Revision, Spec } from './spec.ts';
import type { newFleet } from './story/fleet.ts';

/** Objects are replaced and never changed, so a cache is a copy of a map. */
export interface Objects {
  resource: Seen & { spec: Spec; desired: Desired; record: ClusterRecord; marks?: PoolScaling[] };
  /** `asked`: the UIDs of the pods and claims that there were when the user asked. */
  operations: Seen & { request: DisruptionRequest; asked: string[]; ended?: 'done' | 'failed' };
  sets: ObservedSet;
  pods: ObservedPod & { revision: Revision; host?: string };
  /** `bornWith`: the size in the template that it was made from. `host`: the machine of a local volume. */
  claims: ObservedClaim & { zone?: string; host?: string; bornWith: number; grownByHand?: boolean };
  bootstrap: Observed['bootstrap'];
  budget: Seen & { open: boolean; extraPod: boolean; letsUnreadyGo: boolean };
  jobs: Seen & Omit<ObservedJob, 'configMap'>;
  configMaps: Seen & ObservedJob['configMap'];
}
export type Kind = keyof Objects;
export type Store = { [K in Kind]: ReadonlyMap<string, Objects[K]> };
export const KINDS: Kind[] = [
  'resource',
  'operations',
  'sets',
  'pods',
  'claims',
  'bootstrap',
  'budget',
  'jobs',
  'configMaps',
];

export const START = Date.parse('2030-01-01T00:00:00Z');

export function createWorld(seed: number, rules: Rules, replicas: number[]) {
  return {
    random: randomFrom(seed),
    rules,
    checksPermits: true,
    now: START,
    /** The last number given to a UID or a resourceVersion. */
    serial: 0,
    /** Rises with everything that happens, so that idle time can be skipped. */
    changes: 0,
    /** For how many ticks in a row nothing has. */
    idleTicks: 0,
    /** How likely each actor is to take its turn; at 1, nothing lags. */
    pace: 1,
    /** If the rate at which Jobs start is limited. */
    rateLimit: undefined as { everyMs: number; nextAt: number } | undefined,
    /** If another cluster competes for a rollout slot. */
    fleet: undefined as ReturnType<typeof newFleet> | undefined,
    /** The calls of the reconcile's ports that fail, and with which HTTP status. */
    partitionedUntil: 0,
    failing: undefined as { calls: string[]; status: number; until: number } | undefined,
    api: Object.fromEntries(KINDS.map((kind) => [kind, new Map()])) as unknown as Store,
    rendering: { number: 0 } as Rendering,
    revisions: new Map<string, Revision[]>(),
    /** The ConfigMap that outlasts the resource. */
    undoCopy: NOTHING_TO_UNDO,
    /** Each StatefulSet as its controller last saw it. */
    setViews: new Map<string, ObservedSet>(),
    /** By the UID of their claim, or of their pod for an emptyDir. */
    volumes: new Map<string, Volume>(),
    /** By node name. */
    processes: new Map<string, Process>(),
    /** The Kubernetes nodes that are down, and since when. */
    deadHosts: new Map<string, number>(),
    cordoned: new Set<string>(),
    /** The replica count of each index that the user creates once there is a cluster. */
    replicas,
    /** What the users ask of each autoscaled pool, in all. */
    demand: { cpuMillis: 0, bytes: 0 },
    /** Every request that was made, cancelled or not. */
    requests: new Map<string, DisruptionRequest>(),
    cluster: undefined as Cluster | undefined,
    leader: undefined as Controller | undefined,
    deposed: [] as Controller[],
    runs: [] as Run[],
    lastPlan: undefined as Plan | undefined,
    earlierSpecs: [] as Spec[],
    /** What the invariants remember, to tell the operator's doing from bad luck. */
    blame: {
      lastFaultAt: 0,
      lastEditAt: 0,
      /** For each pod, the last edit before which it was beyond its pool's size. */
      wasLeavingAt: new Map<string, number>(),
      uncordonedAt: new Map<string, number>(),
      /** For each pool, when the operator was last asked for each `diskSize`. */
      diskSizes: new Map<string, Map<number, number>>(),
      /** What the observer had reported when the budget was last decided. */
      budgetView: undefined as Observation | undefined,
      /** Nodes that the operator has taken down and that have not rejoined. */
      takenDown: new Map<string, { disruption?: number; podUid: string; at: number }>(),
      /** The ids of volumes that a fault or the user has put out of reach. */
      lostVolumes: new Set<string>(),
    },
    trace: [] as [time: number, line: string | (() => string)][],
    reached: new Set<string>(),
  };
}
export type World = ReturnType<typeof createWorld>;

export const acts = ({ random, pace }: World) => pace === 1 || random.chance(pace);

/** Adds to the trace. Each entry takes a millisecond, so that times give the order of events. */
export function note(world: World, line: string | (() => string)) {
  world.changes++;
  world.trace.push([++world.now, line]);
}

export class Violation extends Error {
  invariant: string;

  constructor(invariant: string, message: string) {
    super(`${invariant}: ${message}`);
    this.invariant = invariant;
  }
}

export function demand(holds: unknown, invariant: string, message: () => string) {
  if (!holds) throw new Violation(invariant, message());
}
