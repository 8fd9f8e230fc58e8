import { uniq } from 'es-toolkit';
import * as z from 'zod';
import { secretName } from '../fields.ts';
import { connectionRules, connectionSecret, PROVISIONED_SERVICE } from './connection.ts';
import { snakeKeys, text, textMap, texts, verbatim } from './fields.ts';
import { defineObjectKind } from './kind.ts';
import { userStatus } from './status.ts';
import { safeName } from './types.ts';

const actions = texts.describe('Actions, or the names of action groups.');

export const actionGroup = defineObjectKind({
  type: 'actionGroup',
  kind: 'OpensearchActionGroup',
  plural: 'opensearchactiongroups',
  description: 'A named set of permissions.',
  fields: {
    allowedActions: actions,
    type: text.optional().describe('cluster, index or kibana.'),
    description: text.optional().describe('What it is for.'),
  },
  render: (spec) => ({ body: snakeKeys(spec) }),
});

export const tenant = defineObjectKind({
  type: 'tenant',
  kind: 'OpensearchTenant',
  plural: 'opensearchtenants',
  description: 'A space for saved objects in OpenSearch Dashboards.',
  fields: { description: text.optional().describe('What it is for.') },
  render: ({ description = '' }) => ({ body: { description } }),
});

const indexPermission = z.object({
  indexPatterns: texts.optional().describe('The indices.'),
  allowedActions: actions.optional(),
  dls: z
    .union([z.string(), verbatim.transform((query) => JSON.stringify(query))])
    .optional()
    .describe('A query that documents must match in order to be seen, as JSON text or as a map.'),
  fls: texts.optional().describe('The fields that can be seen or, after a ~, cannot.'),
  maskedFields: texts.optional().describe('Fields whose values are shown hashed.'),
});

const tenantPermission = z.object({
  tenantPatterns: texts.optional().describe('The tenants.'),
  allowedActions: actions.optional(),
});

export const role = defineObjectKind({
  type: 'role',
  kind: 'OpensearchRole',
  plural: 'opensearchroles',
  description: 'A role of the security plugin.',
  fields: {
    clusterPermissions: actions.optional(),
    indexPermissions: z.array(indexPermission).optional().describe('What it may do to which indices.'),
    tenantPermissions: z.array(tenantPermission).optional().describe('What it may do in which tenants.'),
  },
  render: (spec) => ({ body: { cluster_permissions: [], ...snakeKeys(spec) } }),
});

export const user = defineObjectKind({
  type: 'user',
  kind: 'OpensearchUser',
  plural: 'opensearchusers',
  description: 'An internal user of the security plugin.',
  fields: {
    passwordFrom: z
      .object({
        name: secretName.describe('A Secret in this namespace.'),
        key: text.describe('Its key that holds the password.'),
        optional: z.boolean().optional().describe('A missing Secret is waited for, and does not count as stalled.'),
      })
      .optional()
      .describe('Where the password is. Without it, the operator generates one for connectionSecret.'),
    connectionSecret,
    opendistroSecurityRoles: texts.optional().describe('Roles that the user has without a binding.'),
    backendRoles: texts.optional().describe('Groups by which bindings can name the user.'),
    attributes: textMap.optional().describe('Values that roles can refer to.'),
  },
  rules: connectionRules,
  status: userStatus,
  labels: { [PROVISIONED_SERVICE]: 'true' },
  render: ({ passwordFrom, connectionSecret, ...rest }) => ({
    passwordFrom,
    connectionSecret,
    body: { backend_roles: [], ...snakeKeys(rest, ['attributes']) },
  }),
});

export const binding = defineObjectKind({
  type: 'binding',
  kind: 'OpensearchUserRoleBinding',
  plural: 'opensearchuserrolebindings',
  description: "Adds users and backend roles to roles' mappings, beside the members that those have.",
  nameField: null,
  fields: {
    roles: z.array(safeName).describe('The roles.'),
    users: texts.optional().describe('The users who get them.'),
    backendRoles: texts.optional().describe('The backend roles that get them.'),
  },
  render({ roles, users = [], backendRoles = [] }) {
    const parts = uniq(roles).flatMap((name) => [
      ...uniq(users).map((member) => [name, 'users', member]),
      ...uniq(backendRoles).map((member) => [name, 'backend_roles', member]),
    ]);
    return { body: {}, parts, compared: parts };
  },
});
