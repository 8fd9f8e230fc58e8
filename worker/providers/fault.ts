/** How long one request to a provider may take. */
export const DEADLINE_MS = 4000;

/** What is wrong with a provider. It never quotes a secret, and has no figure that changes from one try to the next. */
export class Fault extends Error {
  /** The provider has refused a password, and may lock the account if it is tried too often. */
  readonly isRefusal: boolean;

  constructor(message: string, isRefusal = false) {
    super(message);
    this.isRefusal = isRefusal;
  }
}

/** Explains an error of a connection. Only its code is quoted, because its text may hold an address that changes. */
export function connectionFault(url: string, error: unknown) {
  if (error instanceof Fault) return error;
  const { code, name, message } = error as NodeJS.ErrnoException;
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') return new Fault(`the certificate of ${url} is for another host name`);
  if (code === 'CERT_HAS_EXPIRED') return new Fault(`the certificate of ${url} has expired`);
  if (/CERT|SIGNATURE|INVALID_CA/.test(String(code)))
    return new Fault(`the certificate of ${url} is not trusted (${code}), so put its CA into caSecret`);
  if (/abort|time-?out|timed out/i.test(`${name} ${message}`))
    return new Fault(`${url} does not answer within ${DEADLINE_MS / 1000} s`);
  return new Fault(`${url} cannot be reached (${typeof code === 'string' ? code : 'the connection failed'})`);
}
