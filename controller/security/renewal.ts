import { createCa } from './issue.ts';
import type { Authority } from './state.ts';

const REMEMBERED_RENEWALS = 20;

export interface Renewal {
  id: string;
  ca: boolean;
}

/** Records a renewal request on the CA, and replaces the CA if it asks for that. Each request counts only once. */
export async function renewedAuthority(authority: Authority, renewal: Renewal | undefined, name: string, now: number) {
  const { renewals = [] } = authority;
  if (!renewal || renewals.includes(renewal.id)) return authority;
  return {
    ...authority,
    ...(renewal.ca && { ...(await createCa(name, now)), requested: true }),
    renewals: [...renewals, renewal.id].slice(-REMEMBERED_RENEWALS),
  };
}
