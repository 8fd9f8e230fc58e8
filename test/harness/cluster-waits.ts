import type { ClusterObjects } from './cluster.ts';
import { conditionOf } from './kubernetes.ts';
import { eventually, Hopeless } from './wait.ts';

const STALL_SECONDS = 45;
const CRASHES = 3;

/** One line that says where a cluster stands. */
export function summarise(resource) {
  const { phase = 'New', health = 'unknown', readyNodes = 0 } = resource.status ?? {};
  const cause = ['Stalled', 'Reconciling']
    .map((type) => conditionOf(resource, type))
    .find((found) => found?.status === 'True');
  return `${phase}, health ${health}, ${readyNodes} ready${cause ? `: ${cause.message}` : ''}`;
}

export const isReady = (resource) =>
  resource.status?.observedGeneration === resource.metadata.generation &&
  conditionOf(resource, 'Ready')?.status === 'True';

export function waitsOf(cluster: ClusterObjects) {
  /** Waits until `check` returns something truthy for the resource. */
  function until<T>(what: string, check: (resource) => T | Promise<T>, { seconds = 120, onChange = trace } = {}) {
    let last = '';
    const look = async () => {
      const resource = await cluster.resource();
      if (!resource) throw new Hopeless('the resource does not exist');
      const now = summarise(resource);
      if (now !== last) onChange((last = now));
      return check(resource);
    };
    return eventually(`${cluster.namespace}/${cluster.name}: ${what}`, look, { seconds });
  }

  function trace(summary: string) {
    if (process.env.E2E_TRACE)
      console.log(`      ${new Date().toISOString().slice(11, 19)} ${cluster.namespace}: ${summary}`);
  }

  /** Ready for the current spec. Unless `patient`, a lasting stall or a crash loop ends the wait early. */
  function ready({ seconds = 360, patient = false, onChange = trace } = {}) {
    let moving = Date.now();
    let restartsBefore: Map<string, number> | undefined;
    async function check(resource) {
      if (isReady(resource)) return resource;
      if (patient) return undefined;
      if (resource.status?.conditions && conditionOf(resource, 'Stalled')?.status !== 'True') moving = Date.now();
      if (Date.now() - moving > STALL_SECONDS * 1000) {
        throw new Hopeless(resource.status?.conditions ? summarise(resource) : 'the controller has written no status');
      }
      const pods = await cluster.pods();
      restartsBefore ??= new Map(pods.map((pod) => [pod.metadata.uid, restarts(pod)]));
      const crashing = pods.find((pod) => restarts(pod) - (restartsBefore.get(pod.metadata.uid) ?? 0) >= CRASHES);
      if (crashing) throw new Hopeless(`${crashing.metadata.name} keeps crashing`);
    }
    return until('Ready', check, { seconds, onChange });
  }

  /** Waits for a condition of any type whose `Type Reason: message` matches, and returns it. */
  const reports = (pattern: RegExp, options?: { seconds?: number }) =>
    until(`a condition that matches ${pattern}`, (resource) => matching(resource, pattern), options);

  const stopsReporting = (pattern: RegExp, options?: { seconds?: number }) =>
    until(`no condition to match ${pattern}`, (resource) => !matching(resource, pattern), options);

  return { until, ready, reports, stopsReporting };
}

const restarts = ({ status }) =>
  Math.max(
    0,
    ...[...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])].map((one) => one.restartCount),
  );

/** A false condition says nothing, but for `Ready`. */
const matching = (resource, pattern: RegExp) =>
  resource.status?.conditions?.find(
    ({ type, status, reason, message }) =>
      (status === 'True' || type === 'Ready') && pattern.test(`${type} ${reason}: ${message}`),
  );
