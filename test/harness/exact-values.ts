/** Text and numbers that some layer between a manifest and OpenSearch might change, and the fields that take them. */
import * as fc from 'fast-check';

/** `EXACT_SEED=7` tries other values. */
export const seed = Number(process.env.EXACT_SEED ?? 1);

export const VARIABLES = ['${env.STAGE:-dev}', '${env.HOME}', '${envbc.NONE:-x}', '${envbase64.NONE:-YQ==}'];

const FRAGMENTS = [
  ...['a', 'Z', '0', '1', '00123', '1.10', '1e3', '0x1F', '108123456789012345678', 'true', 'null', '~', '~0', '~1'],
  ...[
    '${user.name}',
    '${attr.internal.x}',
    '${PATH}',
    '$',
    '$1',
    '$&',
    '{',
    '}',
    '%',
    '%2F',
    '%41',
    '+',
    '?',
    '#',
    '&',
  ],
  ...['=', ';', ':', ' ', '"', "'", '\\', '\\u0041', '/', '.', '-', '\n', '\r', '\t', '\u007f', '\u0085', '\u00a0'],
  ...['\u2028', '\ufeff', 'é', 'e\u0301', '日本', '😀', 'constructor', '__proto__'],
  ...VARIABLES,
];

export const awkwardText = fc.string({ unit: fc.constantFrom(...FRAGMENTS), minLength: 1, maxLength: 5, size: 'max' });

/** As JSON spells them. */
export const awkwardNumber = fc.oneof(
  fc.bigInt(-(2n ** 70n), 2n ** 70n).map(String),
  fc.bigInt(2n ** 53n - 3n, 2n ** 53n + 3n).map(String),
  fc.maxSafeInteger().map(String),
  fc.double({ min: 1e-9, max: 1e9, noNaN: true }).map(String),
);

export const isLong = (source: string) => /^-?\d+$/.test(source) && BigInt(source.replace('-', '')) >= 2n ** 53n;
export const hasVariable = (text: string) => VARIABLES.some((variable) => text.includes(variable));

const passwordFrom = { name: 'passwords', key: 'any' };
const only = (map) => Object.keys(map).join('|');
const mapped = (_meta) => ({ mappings: { _meta } });

/**
 * `spec` puts a value into the field, and `find` takes it out of the object as OpenSearch is sent it or shows it.
 * A field `takes` a key, text (into which it turns a number), or any JSON value.
 */
export const fields = [
  {
    kind: 'Role',
    field: 'indexPermissions.0.dls.term.id',
    takes: 'json',
    spec: (id) => ({ indexPermissions: [{ indexPatterns: ['a'], dls: { term: { id } } }] }),
    find: (role) => JSON.parse(role.index_permissions[0].dls).term.id,
  },
  {
    kind: 'Role',
    field: 'indexPermissions.0.fls.0',
    takes: 'text',
    spec: (name) => ({ indexPermissions: [{ indexPatterns: ['a'], fls: [name] }] }),
    find: (role) => role.index_permissions[0].fls[0],
  },
  {
    kind: 'User',
    field: 'attributes',
    takes: 'key',
    spec: (key) => ({ passwordFrom, attributes: { [key]: 'x' } }),
    find: (user) => only(user.attributes),
  },
  {
    kind: 'User',
    field: 'backendRoles.0',
    takes: 'text',
    spec: (role) => ({ passwordFrom, backendRoles: [role] }),
    find: (user) => user.backend_roles[0],
  },
  {
    kind: 'Tenant',
    field: 'description',
    takes: 'text',
    spec: (description) => ({ description }),
    find: (tenant) => tenant.description,
  },
  {
    kind: 'ActionGroup',
    field: 'allowedActions.0',
    takes: 'text',
    spec: (action) => ({ allowedActions: [action] }),
    find: (group) => group.allowed_actions[0],
  },
  {
    kind: 'IngestPipeline',
    field: 'processors.0.script.params.value',
    takes: 'json',
    spec: (value) => ({ processors: [{ script: { source: 'ctx.a = params.value', params: { value } } }] }),
    find: (pipeline) => pipeline.processors[0].script.params.value,
  },
  {
    kind: 'ComponentTemplate',
    field: '_meta',
    takes: 'key',
    spec: (key) => ({ template: {}, _meta: { [key]: 'x' } }),
    find: (template) => only(template._meta),
  },
  {
    kind: 'IndexTemplate',
    field: 'template.mappings._meta.note',
    takes: 'json',
    spec: (note, name = 'a') => ({ indexPatterns: [`${name}-none`], template: mapped({ note }) }),
    find: (template) => template.template.mappings._meta.note,
  },
  {
    kind: 'Index',
    field: 'mappings._meta.note',
    takes: 'json',
    spec: (note) => ({ deletionPolicy: 'Delete', settings: { number_of_replicas: 0 }, ...mapped({ note }) }),
    find: (index) => index.mappings._meta.note,
  },
];

export const SECURITY_KINDS = ['Role', 'User', 'Tenant', 'ActionGroup', 'UserRoleBinding'];

/** A value for the field as a manifest has it, what OpenSearch must then hold, and whether it must be refused instead. */
export function valuesFor({ kind, takes }) {
  const text = awkwardText.map((given) => ({
    given,
    wanted: given,
    refused: (SECURITY_KINDS.includes(kind) && hasVariable(given)) || (takes === 'key' && given === '__proto__'),
  }));
  const number = awkwardNumber.map((source) => ({
    given: JSON.rawJSON(source),
    wanted: takes === 'text' ? source : Number(source),
    refused: isLong(source),
  }));
  return takes === 'key' ? text : fc.oneof(text, number);
}
