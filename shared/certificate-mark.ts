import { hash, type X509Certificate } from 'node:crypto';

/**
 * A certificate's public key and term. Its fingerprint would not do: a certificate gains names when a pool is added,
 * and the nodes of other pools need not load that.
 */
export function certificateMark({ publicKey, validFromDate, validToDate }: X509Certificate) {
  const key = hash('sha256', publicKey.export({ type: 'spki', format: 'der' })).slice(0, 16);
  return `key ${key}, valid ${validFromDate.toISOString()} to ${validToDate.toISOString()}`;
}
