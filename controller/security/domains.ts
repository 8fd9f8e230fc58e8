/**
 * Finds what would keep a part of config.yml from starting. OpenSearch stores such an entry without complaint, and each
 * node then logs it with its keys and passwords. No message here quotes a value.
 */
import { createPublicKey } from 'node:crypto';
import { attempt, compact, isEqual, isPlainObject } from 'es-toolkit';
import { PASSWORD_LOGIN } from '../../shared/contracts/jobs/domains.ts';
import type { Entry } from '../../shared/contracts/jobs/security.ts';
import type { Issue } from '../../shared/exact-values.ts';
import { hasVariable } from '../../shared/security-text.ts';

/** The plugin reads a key with dots and nested keys alike. */
function settingAt(root: unknown, path: string): unknown {
  if (!isPlainObject(root)) return undefined;
  const candidates = Object.entries<unknown>(root).map(([key, value]) =>
    key === path ? value : path.startsWith(`${key}.`) ? settingAt(value, path.slice(key.length + 1)) : undefined,
  );
  return candidates.find((value) => value !== undefined && value !== null);
}

function textAt(root: unknown, path: string) {
  const value = settingAt(root, path);
  return typeof value === 'string' ? value : (JSON.stringify(value) as string | undefined);
}

/** What Java decodes: the padding may be left out, and no other character is skipped. */
const BASE64 = /^([a-z\d+/]{4})*([a-z\d+/]{2}(==)?|[a-z\d+/]{3}=?)?$/i;
const BASE64_URL = /^([\w-]{4})*([\w-]{2}(==)?|[\w-]{3}=?)?$/;

const HMAC_BYTES = 32;
const ON_BEHALF_OF_CHARACTERS = 64;

/** Pairs of a field and what is wrong with it, or `undefined` if nothing is. */
type Faults = [field: string, fault: string | false | undefined][];

const withoutFrame = (key: string) =>
  key
    .replace(/[\r\n]/g, '')
    .replace(/-----(BEGIN|END) PUBLIC KEY-----/g, '')
    .trim();

function signingKeyFault(key: string) {
  if (hasVariable(key)) return undefined;
  const encoded = withoutFrame(key);
  if (!BASE64.test(encoded)) return 'must be Base64, or a PEM block that begins with BEGIN PUBLIC KEY';
  return Buffer.byteLength(encoded, 'base64') < HMAC_BYTES && `must decode to at least ${HMAC_BYTES} bytes`;
}

/** The plugin takes such a block for an HMAC key, and then verifies no token. */
function isBrokenPem(key: string) {
  if (!key.includes('BEGIN PUBLIC KEY') || hasVariable(key)) return false;
  const der = Buffer.from(withoutFrame(key), 'base64');
  const [, parsed] = attempt(() => createPublicKey({ key: der, format: 'der', type: 'spki' }));
  return !/^(rsa|ec$)/.test(parsed?.asymmetricKeyType ?? '');
}

function jwtFaults(config: unknown): Faults {
  if (textAt(config, 'jwks_uri')) return [];
  const given = settingAt(config, 'signing_key');
  const listed = Array.isArray(given) ? given.map(String) : (textAt(config, 'signing_key') ?? '').split(',');
  const keys = compact(listed.map((key) => key.trim()));
  if (keys.length === 0) return [['signing_key', 'is needed, unless jwks_uri is set']];
  const [malformed] = compact(keys.map(signingKeyFault));
  return [['signing_key', malformed ?? (keys.every(isBrokenPem) && 'holds no whole RSA or ECDSA public key')]];
}

const OPENID_NUMBERS = [
  'idp_request_timeout_ms',
  'idp_queued_thread_timeout_ms',
  'refresh_rate_limit_time_window_ms',
  'refresh_rate_limit_count',
  'jwt_clock_skew_tolerance_seconds',
];

const breaks = (pattern: RegExp, text: string | undefined) =>
  text !== undefined && !hasVariable(text) && !pattern.test(text);

const openidFaults = (config: unknown): Faults => [
  [
    'openid_connect_url',
    !textAt(config, 'openid_connect_url') && !textAt(config, 'jwks_uri') && 'is needed, unless jwks_uri is set',
  ],
  ...OPENID_NUMBERS.map((field): Faults[number] => [
    field,
    breaks(/^[+-]?\d+$/, textAt(config, field)) && 'must be a whole number',
  ]),
];

function samlFaults(config: unknown): Faults {
  const has = (field: string) => settingAt(config, field) !== undefined;
  const keyField = !textAt(config, 'exchange_key') && has('jwt.key.k') ? 'jwt.key.k' : 'exchange_key';
  const key = textAt(config, keyField);
  const hasMetadata = ['url', 'file', 'content'].some((source) => has(`idp.metadata_${source}`));
  return [
    ['kibana_url', !has('kibana_url') && 'is needed'],
    ['idp', !hasMetadata && 'needs metadata_url, metadata_file or metadata_content'],
    [keyField, key ? breaks(BASE64_URL, key) && 'must be URL-safe Base64, with - and _ for + and /' : 'is needed'],
  ];
}

const CONFIG_FAULTS = new Map([
  ['jwt', jwtFaults],
  ['openid', openidFaults],
  ['saml', samlFaults],
]);

const AUTHENTICATORS = ['basic', 'clientcert', 'extended-proxy', 'jwt', 'kerberos', 'openid', 'proxy', 'saml'];
const BACKENDS = ['intern', 'internal', 'ldap', 'ldap2', 'noop'];
const LISTENERS = ['ip', 'username'];

/** A type with a dot is a Java class or a variable, and only a node can tell whether that exists. */
function typeFault(root: unknown, field: string, known: string[]): Faults[number] {
  const type = textAt(root, field);
  const isUnknown = type !== undefined && !known.includes(type) && !type.includes('.');
  return [field, isUnknown && `must be one of ${known.join(', ')}, or a Java class`];
}

const isEnabled = (domain: unknown) =>
  isPlainObject(domain) && (!('http_enabled' in domain) || /^true$/i.test(textAt(domain, 'http_enabled') ?? ''));

/** The plugin ignores a domain that has no authenticator. */
const authenticates = (domain: unknown) => isEnabled(domain) && textAt(domain, 'http_authenticator.type') !== undefined;

function authcFaults(domain: unknown): Faults {
  const check = CONFIG_FAULTS.get(textAt(domain, 'http_authenticator.type') ?? '');
  const ofConfig = check?.(settingAt(domain, 'http_authenticator.config')) ?? [];
  return [
    typeFault(domain, 'http_authenticator.type', AUTHENTICATORS),
    typeFault(domain, 'authentication_backend.type', BACKENDS),
    ...ofConfig.map(([field, fault]): Faults[number] => [`http_authenticator.config.${field}`, fault]),
  ];
}

/** The plugin loads the two keys even if `enabled` is false, and a bad one fails all of config.yml. */
function onBehalfOfFaults(settings: unknown): Faults {
  const [signing, encryption] = [textAt(settings, 'signing_key'), textAt(settings, 'encryption_key')];
  if (signing === undefined || encryption === undefined) return [];
  const isShort = !hasVariable(signing) && signing.length < ON_BEHALF_OF_CHARACTERS;
  return [
    ['signing_key', isShort ? `must have at least ${ON_BEHALF_OF_CHARACTERS} characters` : signingKeyFault(signing)],
    ['encryption_key', breaks(BASE64, encryption) && 'must be Base64'],
  ];
}

function faultsOf({ path: [, , group], value }: Entry): Faults {
  if (group === 'authc' && authenticates(value)) return authcFaults(value);
  if (group === 'authz' && isEnabled(value)) return [typeFault(value, 'authorization_backend.type', BACKENDS)];
  if (group === 'on_behalf_of') return onBehalfOfFaults(value);
  if (group !== 'auth_failure_listeners') return [];
  return [textAt(value, 'type') === undefined ? ['type', 'is needed'] : typeFault(value, 'type', LISTENERS)];
}

export const orderOf = ({ value }: Entry) => Number(textAt(value, 'order') ?? 0);

function methodOf({ value }: Entry) {
  const backend = textAt(value, 'authentication_backend.type') ?? 'intern';
  return [
    textAt(value, 'http_authenticator.type'),
    backend.replace(/^internal$/, 'intern'),
    ...['http_authenticator', 'authentication_backend'].map((part) => settingAt(value, `${part}.config`) ?? {}),
  ];
}

/** The domains among the entries of the user's files that OpenSearch would start. */
export const authcDomains = (entries: Entry[]) =>
  entries.filter(({ file, path, value }) => file === 'config' && path[2] === 'authc' && authenticates(value));

export function checksInternalPasswords({ value }: Entry) {
  const backend = textAt(value, 'authentication_backend.type') ?? 'intern';
  return (
    /^basic$|\.HTTPBasicAuthenticator$/.test(textAt(value, 'http_authenticator.type') ?? '') &&
    /^intern(al)?$|\.InternalAuthenticationBackend$/.test(backend)
  );
}

/** Of the domains that share an order, the plugin starts only one. That does no harm if they are alike. */
function sharedOrders(entries: Entry[]): Issue[] {
  const given = entries.filter(({ path }) => path[2] === 'authc');
  const builtIn = given.some(({ path }) => isEqual(path, PASSWORD_LOGIN.path)) ? [] : [PASSWORD_LOGIN];
  const domains = [...builtIn, ...given].filter(({ value }) => authenticates(value));
  return domains.flatMap((domain, position) => {
    const rival = domains
      .slice(0, position)
      .find((other) => orderOf(other) === orderOf(domain) && !isEqual(methodOf(other), methodOf(domain)));
    const message = `must differ from the order of ${rival?.path.at(-1)}, or OpenSearch starts only one of the two`;
    return rival ? [{ path: [...domain.path, 'order'], message }] : [];
  });
}

/** Takes the entries of config.yml. */
export const domainIssues = (entries: Entry[]): Issue[] => [
  ...entries.flatMap((entry) =>
    faultsOf(entry).flatMap(([field, message]) => (message ? [{ path: [...entry.path, field], message }] : [])),
  ),
  ...sharedOrders(entries),
];
