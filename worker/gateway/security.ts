import { z } from 'zod';
import type { SecurityFile } from '../../shared/jobs/security.ts';
import type { Gateway } from './transport.ts';

const ENDPOINTS: Record<SecurityFile, string> = {
  action_groups: 'actiongroups',
  tenants: 'tenants',
  roles: 'roles',
  internal_users: 'internalusers',
  roles_mapping: 'rolesmapping',
  nodes_dn: 'nodesdn',
  config: 'securityconfig',
  audit: 'audit',
  allowlist: 'allowlist',
};

const pathOf = (file: SecurityFile) => `/_plugins/_security/api/${ENDPOINTS[file]}`;

/** A file as the cluster holds it, built-in entries included. */
export const readSecurityFile = (gateway: Gateway, file: SecurityFile) =>
  gateway.call({ method: 'GET', path: pathOf(file), reply: z.record(z.string(), z.unknown()) });

export type Edit = { op: 'add'; path: string[]; value: unknown } | { op: 'remove'; path: string[] };

const pointer = (path: string[]) => path.map((key) => `/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');

/** All of the edits or none, and no other entry is touched. A write that races with another gets 409. */
export const editSecurityFile = (gateway: Gateway, file: SecurityFile, edits: Edit[]) =>
  gateway.call({
    method: 'PATCH',
    path: pathOf(file),
    body: edits.map((edit) => ({ ...edit, path: pointer(edit.path) })),
    reply: z.object({ status: z.string() }),
  });
