/** Snapshots and restores as a user asks for them. */
import { API_VERSION } from '../../shared/names.ts';
import type { Cluster } from './cluster.ts';
import { conditionOf } from './kubernetes.ts';
import { eventually } from './wait.ts';

export const BACKUPS = '/mnt/backups';

export const sharedClaim = {
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name: 'backups' },
  spec: { accessModes: ['ReadWriteMany'], resources: { requests: { storage: '1Gi' } } },
};

/** For a cluster of one node, which then needs no StorageClass that can share a volume. */
export const singleNodeClaim = { ...sharedClaim, spec: { ...sharedClaim.spec, accessModes: ['ReadWriteOnce'] } };

export const sharedVolume = { name: 'backups', path: BACKUPS, persistentVolumeClaim: { claimName: 'backups' } };

export const fsRepository = (name: string, settings = {}) => ({
  name,
  type: 'fs',
  settings: { location: `${BACKUPS}/${name}`, ...settings },
});

/** Follows an OpenSearchSnapshot or OpenSearchRestore. */
export function requestAt(cluster: Cluster, plural: string, name: string) {
  const read = () => cluster.get(plural, name);
  const until = (what: string, check: (status) => unknown) =>
    eventually(
      `${plural}/${name} ${what}`,
      async () => {
        const resource = await read();
        if (check(resource?.status ?? {})) return resource;
        throw new Error(JSON.stringify(resource?.status?.message));
      },
      { seconds: 100, everyMs: 250 },
    );
  /** The status, with the reason of the condition that ends it. */
  async function ended() {
    const resource = await until('to end', ({ completionTime }) => completionTime);
    return { ...resource.status, reason: conditionOf(resource, resource.status.phase).reason };
  }
  return { until, ended };
}

const ask = (kind: string) => async (cluster: Cluster, name: string, spec: object) => {
  const whole = { opensearchCluster: { name: cluster.name }, repository: 'backups', ...spec };
  await cluster.apply({ apiVersion: API_VERSION, kind, metadata: { name }, spec: whole });
  return requestAt(cluster, `${kind.toLowerCase()}s`, name);
};

export const askSnapshot = ask('OpenSearchSnapshot');
export const askRestore = ask('OpenSearchRestore');

export const snapshotsIn = async (cluster: Cluster, repository: string) =>
  (await cluster.call('GET', `/_snapshot/${repository}/_all`)).snapshots;
