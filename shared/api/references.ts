/** The keyword under which a schema lists its references. It is not part of the CRDs. */
export const REFERENCES = 'x-references';

type Target =
  | 'Secret'
  | 'ConfigMap'
  | 'OpenSearchCluster'
  | 'PersistentVolumeClaim'
  | 'ServiceAccount'
  | 'StorageClass'
  | 'PriorityClass';

/** For each kind, the paths of the names below a field, joined with slashes. An empty path is the field itself. */
export type References = Partial<Record<Target, string[]>>;

/** For `.meta()` on a Kubernetes type that holds the names of other objects. */
export const holdsNames = (references: References) => ({ [REFERENCES]: references });

/** For `.meta()` on a field whose value is the name of another object. */
export const nameOf = (kind: Target) => holdsNames({ [kind]: [''] });
