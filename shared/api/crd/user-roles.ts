import { GROUP } from '../../names.ts';
import type { Definition } from '../definition.ts';
import { PROVISIONED_SERVICE } from '../objects/connection.ts';

const role = (level: string, into: string[], resources: string[], verbs: string[]) => ({
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'ClusterRole',
  metadata: {
    name: `${level}.${GROUP}`,
    labels: Object.fromEntries(into.map((name) => [`rbac.authorization.k8s.io/aggregate-to-${name}`, 'true'])),
  },
  rules: [{ apiGroups: [GROUP], resources, verbs }],
});

const isBindable = ({ labels }: Definition) => labels?.[PROVISIONED_SERVICE] === 'true';

const READ = ['get', 'list', 'watch'];
const WRITE = ['create', 'update', 'patch', 'delete', 'deletecollection'];

/** A controller of the Service Binding specification gathers its rights from the ClusterRoles with this label. */
const bindingRole = (definitions: Definition[]) => ({
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'ClusterRole',
  metadata: { name: `service-binding.${GROUP}`, labels: { 'servicebinding.io/controller': 'true' } },
  rules: [
    { apiGroups: [GROUP], resources: definitions.filter(isBindable).map(({ kind }) => kind.plural), verbs: READ },
  ],
});

/** The editor's kinds are listed, because a wildcard would include `status`, which holds the operator's record. */
export const userRoles = (definitions: Definition[]) => [
  role('view', ['view', 'edit', 'admin'], ['*'], READ),
  role('edit', ['edit', 'admin'], definitions.map(({ kind }) => kind.plural).sort(), [...READ, ...WRITE]),
  bindingRole(definitions),
];
