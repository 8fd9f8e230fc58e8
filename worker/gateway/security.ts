import { attempt, flattenObject, isEqual, isPlainObject, mapValues, omitBy } from 'es-toolkit';
import * as z from 'zod';
import type { SecurityFile } from '../../shared/contracts/jobs/security.ts';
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

/** Whether the node takes the Job's certificate for an admin's. */
export async function isAdmin(gateway: Gateway) {
  const reply = z.object({ is_admin: z.boolean() });
  return (await gateway.call({ method: 'GET', path: '/_plugins/_security/whoami', reply })).is_admin;
}

/** Reads a security file as the cluster stores it, including the built-in entries. */
export const readSecurityFile = (gateway: Gateway, file: SecurityFile) =>
  gateway.call({ method: 'GET', path: pathOf(file), reply: z.record(z.string(), z.unknown()) });

/** Removes empty fields, because the plugin drops them from all entries of a file whenever one entry is written. */
export function withoutBlanks(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutBlanks);
  if (!isPlainObject(value)) return value;
  return omitBy(mapValues(value, withoutBlanks), (field) => !field || isEqual(field, []) || isEqual(field, {}));
}

export type Edit = { op: 'add'; path: string[]; value: unknown } | { op: 'remove'; path: string[] };

const pointer = (path: string[]) => path.map((key) => `/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');

/** Applies either all of the edits or none, and no other entry changes. A concurrent write causes a 409. */
export const editSecurityFile = (gateway: Gateway, file: SecurityFile, edits: Edit[]) =>
  gateway.call({
    method: 'PATCH',
    path: pathOf(file),
    body: edits.map((edit) => ({ ...edit, path: pointer(edit.path) })),
    reply: z.object({ status: z.string() }),
  });

const hashes = z
  .object({ _source: z.object({ internalusers: z.base64() }) })
  .transform(
    ({ _source }) => attempt((): unknown => JSON.parse(Buffer.from(_source.internalusers, 'base64').toString()))[1],
  )
  .pipe(z.record(z.string(), z.object({ hash: z.string().nullish() })));

/** The REST API hides password hashes, so this reads the plugin's index, which the admin certificate may do. */
export const readPasswordHashes = (gateway: Gateway) =>
  gateway.call({ method: 'GET', path: '/.opendistro_security/_doc/internalusers', reply: hashes });

export const isSecret = (key: string) => /(hash|password|secret|key|token|content)$/i.test(key);

/** Hides the edits' secret values in an error message, because OpenSearch may quote the request. */
export function censor(text: string, edits: Edit[]) {
  const fields: Record<string, unknown> = flattenObject(edits.map((edit) => (edit.op === 'add' ? edit.value : {})));
  return Object.entries(fields)
    .filter(([key, value]) => isSecret(key) && value)
    .reduce((rest, [, value]) => rest.replaceAll(String(value), '(hidden)'), text);
}
