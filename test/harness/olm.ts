/** OLM itself is not run. This makes of a bundle the objects that OLM's documentation says it makes. */
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { objectsIn } from '../../deploy/packaging/manifests.ts';

const RBAC = 'rbac.authorization.k8s.io';

export function readBundle(folder: string) {
  const objects = globSync(join(folder, 'manifests/*')).flatMap((file) => objectsIn(readFileSync(file, 'utf8')));
  const csv = objects.find(({ kind }) => kind === 'ClusterServiceVersion');
  return { csv, others: objects.filter((object) => object !== csv) };
}

/** A list for `kubectl apply`. Without `targets`, the install mode is AllNamespaces. */
export function asOlmInstalls(folder: string, home: string, targets: string[] = []) {
  const { csv, others } = readBundle(folder);
  const { permissions, clusterPermissions, deployments } = csv.spec.install.spec;

  function grant(name: string, { serviceAccountName, rules }, namespace?: string) {
    const kind = namespace ? 'Role' : 'ClusterRole';
    const common = { apiVersion: `${RBAC}/v1`, metadata: { name: `${csv.metadata.name}-${name}`, namespace } };
    const subjects = [{ kind: 'ServiceAccount', name: serviceAccountName, namespace: home }];
    const roleRef = { apiGroup: RBAC, kind, name: common.metadata.name };
    return [
      { ...common, kind, rules },
      { ...common, kind: `${kind}Binding`, roleRef, subjects },
    ];
  }
  const granted = targets.length > 0 ? [...new Set([home, ...targets])] : [undefined];
  const items = [
    {
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name: home, labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } },
    },
    ...others.map((object) => ({ ...object, metadata: { ...object.metadata, namespace: home } })),
    {
      apiVersion: 'v1',
      kind: 'ServiceAccount',
      metadata: { name: permissions[0].serviceAccountName, namespace: home },
    },
    ...granted.flatMap((namespace) => grant('namespaces', permissions[0], namespace)),
    ...grant('cluster', clusterPermissions[0]),
    ...deployments.map(({ name, label, spec }) => {
      spec.template.metadata.annotations['olm.targetNamespaces'] = targets.join();
      return { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name, namespace: home, labels: label }, spec };
    }),
  ];
  return { apiVersion: 'v1', kind: 'List', items };
}
