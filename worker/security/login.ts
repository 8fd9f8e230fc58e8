/** Keeps the domains of `spec.security.login` from letting in, or locking out, anybody whom the spec does not. */
import { differenceBy } from 'es-toolkit';
import { LOGIN_DOMAINS, PASSWORD_LOGIN } from '../../shared/contracts/jobs/domains.ts';
import { type EntryRef, entryId, type Removal, type SecurityInput } from '../../shared/contracts/jobs/security.ts';
import { valueAt } from '../objects/adapter.ts';

const { oidc, ldap, nobody } = LOGIN_DOMAINS;

export const isLoginDomain = ({ file, path }: EntryRef) => file === 'config' && path[2] === 'authc';

/** Beside the providers, the operator writes only `nobody` and the disabled copies of the domains for passwords. */
export const turnsPasswordsOff = (ref: EntryRef) =>
  isLoginDomain(ref) && !ref.fromFiles && ![oidc, ldap].map(entryId).includes(entryId(ref));

/**
 * The operator's domains in config.yml of which the controller knows nothing, because they came back with a restored
 * security index, or because its state was lost.
 */
export function strayDomains({ entries, removed }: SecurityInput, config: unknown): Removal[] {
  const isStored = ({ path }: EntryRef) => valueAt(config, path) !== undefined;
  const unknown = (refs: Removal[]) => differenceBy(refs, [...entries, ...removed], entryId);
  const stray = unknown(Object.values(LOGIN_DOMAINS).filter(isStored));
  const { value: fallback, ...passwords } = PASSWORD_LOGIN;
  // Passwords come first, because only `nobody` shows that it was the operator who turned them off.
  return stray.includes(nobody) ? [...unknown([{ ...passwords, fallback }]), ...stray] : stray;
}
