import { hash } from 'bcryptjs';
import { PASSWORD_LOGIN } from '../../shared/contracts/jobs/domains.ts';
import { difference, differenceBy, intersection, isEqual, isPlainObject, omit, uniqBy } from 'es-toolkit';
import {
  BCRYPT_COST,
  type Entry,
  entryId,
  type EntryRef,
  type SecurityInput,
} from '../../shared/contracts/jobs/security.ts';
import { jsonForYaml } from '../../shared/exact-values.ts';
import { nameProblem } from '../../shared/security-text.ts';
import { STOCK_AUDIT } from './audit.ts';
import { clientEntries } from './client-users.ts';
import { type Accounts, MANAGED, type Managed, newStamp } from './state.ts';
import type { UserSecret } from './user-secret.ts';

const BCRYPT_BYTES = 72;

export type Login = Omit<Accounts['admin'], 'hash'>;

export function readLogin(secret: UserSecret, defaultName = 'admin'): Login {
  const username = secret.data.username ? secret.text('username') : defaultName;
  if (/[:\p{Cc}]/u.test(username)) throw secret.invalid('username may hold no colon and no line break');
  if (nameProblem(username)) {
    throw secret.invalid('username may not hold ~0, ~1 or ${env…}, which OpenSearch would replace');
  }
  return { username, password: readPassword(secret, 'password') };
}

export function readPassword(secret: UserSecret, key: string) {
  const password = secret.text(key);
  if (Buffer.byteLength(password) > BCRYPT_BYTES) {
    throw secret.invalid(`${key} may have ${BCRYPT_BYTES} bytes: OpenSearch would ignore the rest`);
  }
  return password;
}

const adminRef = ({ username }: Login): EntryRef => ({ file: 'internal_users', path: [username] });
const refOf = ({ file, path, fromFiles }: EntryRef) => ({ file, path, fromFiles });

type Written = Pick<Accounts, 'admin' | 'clients' | 'entries' | 'managed'>;

const ownEntries = (accounts: Written) => [...clientEntries(accounts), ...(accounts.managed ?? [])];

/** The operator's entries come first, and replace the user's entries of the same names. */
export const entriesOf = (accounts: Written): Entry[] => {
  const ours = ownEntries(accounts);
  return [...ours, ...differenceBy(accounts.entries, ours, entryId).map((entry) => ({ ...entry, fromFiles: true }))];
};

const adminUser = (admin: Accounts['admin'], fromFile?: unknown) => ({
  backend_roles: ['admin'],
  ...(isPlainObject(fromFile) && omit(fromFile, ['password'])),
  opendistro_security_roles: ['all_access'],
  hash: admin.hash,
});

const ADMIN_MAPPING = { backend_roles: ['admin'] };

/** The entries of a new cluster. If the user overrides one and later removes the override, the default returns. */
const DEFAULTS: Entry[] = [{ file: 'roles_mapping', path: ['all_access'], value: ADMIN_MAPPING }, PASSWORD_LOGIN];

const fallbackOf = (ref: EntryRef) =>
  [...DEFAULTS, ...(ref.fromFiles ? [] : STOCK_AUDIT)].find((entry) => entryId(entry) === entryId(ref))?.value;

const initialFile = (type: string, entries: object) => jsonForYaml({ _meta: { type, config_version: 2 }, ...entries });

/** These hide the image's files of the same names, which hold demo users, their mappings and their tenant. */
export const INITIAL_FILES = ['internal_users.yml', 'roles_mapping.yml', 'tenants.yml'] as const;

const clientUsers = (accounts: Accounts) =>
  Object.fromEntries(
    clientEntries(accounts).flatMap(({ file, path, value }) =>
      file === 'internal_users' ? [[path.join(), value]] : [],
    ),
  );

export const initialFiles = (accounts: Accounts): Record<(typeof INITIAL_FILES)[number], string> => ({
  'internal_users.yml': initialFile('internalusers', {
    [accounts.admin.username]: adminUser(accounts.admin),
    ...clientUsers(accounts),
  }),
  'roles_mapping.yml': initialFile('rolesmapping', { all_access: ADMIN_MAPPING }),
  'tenants.yml': initialFile('tenants', {}),
});

export function securityInput(accounts: Accounts): SecurityInput {
  const { stamp, admin, removed, auditIndex } = accounts;
  const entries = entriesOf(accounts);
  const adminEntry = adminRef(admin);
  const value = adminUser(admin, entries.find((entry) => entryId(entry) === entryId(adminEntry))?.value);
  const unproven = new Set(accounts.unproven);
  const markVouched = <Ref extends EntryRef>(one: Ref) =>
    one.fromFiles && !unproven.has(entryId(one)) ? { ...one, vouched: true } : one;
  const inherited = new Set(accounts.inherited);
  const due = entries.filter((entry) => !entry.fromFiles || !inherited.has(entryId(entry)));
  return {
    stamp,
    entries: [{ ...adminEntry, value }, ...differenceBy(due, [adminEntry], entryId).map(markVouched)],
    removed: removed.map((ref) => ({ ...markVouched(ref), fallback: fallbackOf(ref) })),
    ...(auditIndex !== undefined && { auditIndex }),
  };
}

/** bcrypt salts each hash anew, so the earlier hash is kept unless the login has changed. */
export const accountFor = async (login: Login, earlier?: Accounts['admin']) =>
  earlier && isEqual(login, omit(earlier, ['hash']))
    ? earlier
    : { ...login, hash: await hash(login.password, BCRYPT_COST) };

/** `fresh` means that no node has run yet, so the initial files will create the admin. */
export const firstAccounts = async (
  login: Login,
  entries: Entry[],
  clients: Accounts['clients'],
  fresh: boolean,
  managed: Managed = {},
): Promise<Accounts> => ({
  stamp: newStamp(),
  applied: fresh,
  admin: await accountFor(login),
  clients,
  entries,
  removed: [],
  unproven: entries.map(entryId),
  ...managed,
});

export const hasAdmin = ({ applied, adminApplied }: Accounts) => applied || adminApplied === true;

function withOutcome(accounts: Accounts, { applied, refused }: Outcome): Accounts {
  const { stamp } = accounts;
  if (applied === stamp) {
    const rest = omit(accounts, accounts.auditIndex ? ['adminApplied'] : ['adminApplied', 'auditIndex']);
    return { ...rest, applied: true, removed: [], unproven: [] };
  }
  return refused === stamp && !hasAdmin(accounts) ? { ...accounts, adminApplied: true } : accounts;
}

/** The stamps of the last Job that succeeded, and of one that wrote the admin but not all of the user's entries. */
interface Outcome {
  applied?: string;
  refused?: string;
  /** The cluster has lost its data, and forms again. */
  formsAgain?: boolean;
}

/** An entry that the operator has replaced with one of its own must be written once that is gone. */
function stillInherited(before: Accounts, entries: Entry[], { formsAgain }: Outcome) {
  const earlier = new Map(differenceBy(before.entries, ownEntries(before), entryId).map((one) => [entryId(one), one]));
  const unchanged = entries.filter((entry) => isEqual(entry, earlier.get(entryId(entry))));
  return formsAgain ? [] : intersection(before.inherited ?? [], unchanged.map(entryId));
}

/** A part that is absent from `wanted`, because its Secret is unusable, keeps its earlier value. */
export async function advanceAccounts(
  earlier: Accounts,
  wanted: { login?: Login; entries?: Entry[]; managed?: Managed },
  clients: Accounts['clients'],
  outcome: Outcome,
): Promise<Accounts> {
  const before = withOutcome(earlier, outcome);
  const { login, entries = before.entries } = wanted;
  const admin = login ? await accountFor(login, before.admin) : before.admin;
  const sameUsers = admin === before.admin && isEqual(clients, before.clients);
  const managed: Managed = { ...(before.auditIndex !== undefined && { auditIndex: false }), ...wanted.managed };
  const sameManaged = MANAGED.every((field) => isEqual(managed[field], before[field]));
  const isLost = outcome.formsAgain && before.inherited;
  if (!isLost && sameUsers && sameManaged && JSON.stringify(entries) === JSON.stringify(before.entries)) return before;
  const written = uniqBy([...before.removed, adminRef(before.admin), ...entriesOf(before)].map(refOf), entryId);
  const removed = differenceBy(
    written,
    [adminRef(admin), ...entriesOf({ admin, clients, entries, ...managed })],
    entryId,
  );
  const own = [adminRef(before.admin), ...ownEntries(before)].map(entryId);
  const proven = [...own, ...difference(written.map(entryId), before.unproven)];
  const unproven = difference([...entries, ...removed].map(entryId), proven);
  const adminApplied = (admin === before.admin && hasAdmin(before)) || undefined;
  const inherited = stillInherited(before, entries, outcome);
  const rest = { admin, clients, entries, removed, unproven, ...(inherited.length > 0 && { inherited }), ...managed };
  return { stamp: newStamp(), applied: false, adminApplied, ...rest };
}
