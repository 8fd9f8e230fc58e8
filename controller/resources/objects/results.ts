import { sortBy } from 'es-toolkit';
import type { RecordedJob } from '../../../shared/api/cluster/record.ts';
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import type { ObjectResource } from '../../../shared/api/objects/kind.ts';
import type { Sync } from '../../../shared/api/objects/status.ts';
import { creationDates, drifted, objects, objectsResult, type Probe } from '../../../shared/contracts/jobs/objects.ts';
import { keys } from '../../../shared/contracts/jobs/protocol.ts';
import { digest } from '../../../shared/digest.ts';
import { parseJson } from '../../../shared/json.ts';
import type { Stored } from '../../../shared/kubernetes/api.ts';
import { type ConfigMap, configMaps } from '../../../shared/kubernetes/kinds.ts';
import { labels } from '../../../shared/names.ts';
import { readJobConfigMap } from '../../jobs/observe.ts';
import { observersOf, tellObservers } from '../../jobs/observers.ts';
import type { Context } from '../../runtime/context.ts';
import { inWriteOrder } from '../../runtime/metadata.ts';

const ticketOf = ({ metadata }: Stored<ObjectResource>, sync?: Sync) => digest([metadata.uid, sync?.job], 16);

function readOutcomes(configMap: Stored<ConfigMap>) {
  const { result } = readJobConfigMap(configMap);
  const { at = '', outcomes = [] } =
    (result?.outcome === 'succeeded' && objectsResult.safeParse(result.output).data) || {};
  return new Map(outcomes.map(({ ticket, ...outcome }) => [ticket, { ...outcome, at, job: configMap.metadata.name }]));
}

const read = new WeakMap<object, ReturnType<typeof readOutcomes>>();

/**
 * Gives each resource's latest outcome, whether or not its status has it yet. Outcomes are read from the Jobs'
 * ConfigMaps, which the history keeps, so hundreds of statuses can be written over several reconciles.
 */
export function outcomesOf({ cache }: Context, cluster: Cluster, clusterUUID: string | undefined) {
  const ofJobs = cache
    .ofCluster(configMaps, cluster)
    .filter(({ metadata }) => metadata.labels?.[labels.operation] === objects.name)
    .filter(({ metadata }) => metadata.ownerReferences?.some(({ uid }) => uid === cluster.uid));
  const batches = inWriteOrder(ofJobs).map((configMap) => {
    const outcomes = read.get(configMap) ?? readOutcomes(configMap);
    read.set(configMap, outcomes);
    return outcomes;
  });
  return (resource: Stored<ObjectResource>) => {
    // What was done in another cluster of this name counts for nothing.
    let sync = resource.status?.sync?.clusterUUID === clusterUUID ? resource.status?.sync : undefined;
    let ticket = ticketOf(resource, sync);
    for (const batch of batches) {
      const outcome = batch.get(ticket);
      if (!outcome || !clusterUUID) continue;
      const earlier = sync?.revision === outcome.revision ? sync.failures : 0;
      sync = { ...outcome, clusterUUID, failures: outcome.failure ? earlier + 1 : 0 };
      ticket = ticketOf(resource, sync);
    }
    return { sync, ticket };
  };
}

export function observerReports(context: Context, cluster: Cluster, jobs: RecordedJob[]) {
  const reports = observersOf(context, cluster, jobs).map(({ data = {} }) => data);
  return {
    /** Tickets. A repair gives its object a new one, so a report of drift is never acted on twice. */
    drifted: new Set(reports.flatMap((data) => parseJson(drifted, data[keys.drifted]) ?? [])),
    /** By ticket, the creation dates that the observer has seen of indices whose status has none. */
    dates: new Map(reports.flatMap((data) => Object.entries(parseJson(creationDates, data[keys.creationDates]) ?? {}))),
  };
}

export const sendProbes = (context: Context, cluster: Cluster, jobs: RecordedJob[], probes: Probe[]) =>
  tellObservers(context, cluster, jobs, keys.watched, sortBy(probes, ['ticket']));
