import { isEqual, pick } from 'es-toolkit';
import type { ClusterSpec } from '../../../shared/api/cluster/spec.ts';
import { isSet } from '../../../shared/contracts/cluster-state.ts';
import type { Issue } from '../../../shared/exact-values.ts';

/** The settings that say where a repository of the type `fs`, `url`, `hdfs`, `s3`, `gcs` or `azure` is. */
const LOCATION = ['location', 'url', 'uri', 'path', 'bucket', 'container', 'base_path', 'client'];

/** The spec itself must say `readonly`, so that the repository stays read-only after `spec.standby` is removed. */
export function writableSources({ standby, general: { snapshotRepositories = [] } }: ClusterSpec): Issue[] {
  const source = snapshotRepositories.find(({ name }) => name === standby?.repository);
  if (!source) return [];
  const location = pick(source.settings, LOCATION);
  return snapshotRepositories.flatMap(({ type, settings }, index) =>
    type === source.type && isEqual(pick(settings, LOCATION), location) && !isSet(settings.readonly)
      ? {
          path: ['general', 'snapshotRepositories', index, 'settings'],
          message: 'needs readonly: true, because the cluster that spec.standby follows writes to this location',
        }
      : [],
  );
}
