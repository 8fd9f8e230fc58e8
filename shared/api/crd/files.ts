import { stringify } from 'yaml';
import { restoreDefinition } from '../backup/restore.ts';
import { snapshotDefinition } from '../backup/snapshot.ts';
import { clusterDefinition } from '../cluster/definition.ts';
import { objectKinds } from '../objects/kinds.ts';
import { operationDefinition } from '../operation/resource.ts';
import { customResourceDefinition } from './definition.ts';
import { nameReferences } from './references.ts';
import { userRoles } from './user-roles.ts';

export const definitions = [
  clusterDefinition,
  operationDefinition,
  snapshotDefinition,
  restoreDefinition,
  ...objectKinds,
];

// Kubernetes reads YAML 1.1, in which a bare `on` or `y` is a boolean.
const toYaml = (value: unknown) =>
  `# Generated from the zod schemas by \`npm run generate\`.\n${stringify(value, { version: '1.1', aliasDuplicateObjects: false, lineWidth: 0 })}`;

/** The contents of `crds/`, by file name. */
export function crdFiles(): Record<string, string> {
  const crds = Object.fromEntries(
    definitions.map((definition) => [`${definition.kind.plural}.yaml`, toYaml(customResourceDefinition(definition))]),
  );
  const kustomization = {
    apiVersion: 'kustomize.config.k8s.io/v1beta1',
    kind: 'Kustomization',
    resources: Object.keys(crds),
  };
  return { ...crds, 'kustomization.yaml': toYaml(kustomization) };
}

/** The contents of `deploy/components/name-references/configuration.yaml`. */
export const nameReferencesFile = () => toYaml(nameReferences(definitions));

/** The contents of `deploy/definitions/user-roles.yaml`. */
export const userRolesFile = () => userRoles(definitions).map(toYaml).join('---\n');
