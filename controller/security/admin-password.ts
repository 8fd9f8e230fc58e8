/** Says whether OpenSearch has the password that the admin's Secret holds. */
import { OVERWRITTEN } from '../../shared/planning/jobs/overwrites.ts';
import { type Reason, waiting } from '../../shared/reason.ts';
import { conditionInput, type ConditionInput } from '../status/conditions.ts';
import { hasAdmin } from './accounts.ts';
import type { SecurityProgress } from './advance.ts';
import type { LoginSource } from './desired.ts';
import type { Accounts } from './state.ts';

export const ADMIN_PASSWORD_READY = 'AdminPasswordReady';

export interface AdminPassword {
  condition: ConditionInput;
  /** The Secret's `resourceVersion`, if its password works. A true condition alone may be from before an edit. */
  version?: string;
}

/** Says nothing until the cluster has formed, because until then `Ready` has the more telling reason. */
export function adminPassword(
  source: LoginSource | Reason,
  accounts: Accounts,
  { formed, applied, refused }: SecurityProgress,
): AdminPassword | undefined {
  if (!formed) return undefined;
  const not = (reason: Reason) => ({ condition: conditionInput(ADMIN_PASSWORD_READY, false, reason) });
  if ('reason' in source) return not(source);
  const { name, version } = source;
  const isOverwritten = applied.security === OVERWRITTEN && refused !== accounts.stamp;
  if (isOverwritten || !hasAdmin(accounts))
    return not(waiting('PasswordPending', `OpenSearch does not have the password of Secret "${name}" yet.`));
  const message = `OpenSearch has the password of Secret "${name}".`;
  return { condition: conditionInput(ADMIN_PASSWORD_READY, true, { reason: 'PasswordSet', message }), version };
}
