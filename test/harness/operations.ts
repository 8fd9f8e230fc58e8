/** Requests to one cluster, as a user makes them with `kubectl apply`. */
import { API_VERSION } from '../../shared/names.ts';
import type { Cluster } from './cluster.ts';
import { conditionOf } from './kubernetes.ts';
import { eventually, Hopeless } from './wait.ts';

export async function requestOperation(cluster: Cluster, name: string, spec: object) {
  await cluster.apply({
    apiVersion: API_VERSION,
    kind: 'OpenSearchOperation',
    metadata: { name },
    spec: { opensearchCluster: { name: cluster.name }, ...spec },
  });
  let last = '';

  /** Waits for a condition, with this reason if one is given, and resolves to the status. */
  const reaches = (type: string, reason?: string, seconds = 360) =>
    eventually(
      `operation ${name} to be ${type} ${reason ?? ''}`,
      async () => {
        const resource = await cluster.get('opensearchoperations', name);
        const { phase, message, completionTime } = resource.status;
        const now = `${name}: ${phase}: ${message}`;
        if (process.env.E2E_TRACE && now !== last)
          console.log(`      ${new Date().toISOString().slice(11, 19)} ${now}`);
        last = now;
        const found = conditionOf(resource, type);
        if (found?.status === 'True' && found.reason === (reason ?? found.reason)) return resource.status;
        throw completionTime ? new Hopeless(now) : new Error(now);
      },
      { seconds },
    );

  return { reaches, cancel: () => cluster.kubectl(['delete', 'opensearchoperations', name]) };
}

/** Requests an operation and resolves to its status once it is Complete. */
export const operate = async (cluster: Cluster, name: string, spec: object) =>
  (await requestOperation(cluster, name, spec)).reaches('Complete');
