/** A user's own PKI, as cert-manager makes it by default: RSA, with keys in PKCS#1. */
import 'reflect-metadata';
import { KeyObject } from 'node:crypto';
import * as x509 from '@peculiar/x509';

const RSA = {
  name: 'RSASSA-PKCS1-v1_5',
  hash: 'SHA-256',
  modulusLength: 2048,
  publicExponent: new Uint8Array([1, 0, 1]),
};
const DAY = 86_400_000;

export async function certificate(
  subject,
  { issuer, isCa = false, names = [], usages = ['serverAuth', 'clientAuth'], days = 90 } = {},
) {
  const keys = await crypto.subtle.generateKey(RSA, true, ['sign', 'verify']);
  const dns = names.map((value) => ({ type: 'dns', value }));
  const made = await x509.X509CertificateGenerator.create({
    subject,
    issuer: issuer?.subject ?? subject,
    notBefore: new Date(Date.now() - 10 * DAY),
    notAfter: new Date(Date.now() + days * DAY),
    signingAlgorithm: RSA,
    publicKey: keys.publicKey,
    signingKey: (issuer?.keys ?? keys).privateKey,
    extensions: [
      new x509.BasicConstraintsExtension(isCa, undefined, true),
      ...(isCa ? [] : [new x509.ExtendedKeyUsageExtension(usages.map((usage) => x509.ExtendedKeyUsage[usage]))]),
      ...(dns.length > 0 ? [new x509.SubjectAlternativeNameExtension(dns)] : []),
    ],
  });
  const key = KeyObject.from(keys.privateKey).export({ type: 'pkcs1', format: 'pem' });
  return { subject, keys, key, cert: `${made.toString('pem')}\n` };
}

export const authority = (name, options) => certificate(`CN=${name}`, { isCa: true, days: 900, ...options });

/** The data of a TLS Secret. */
export async function tlsFiles(issuer, subject, options) {
  const { cert, key } = await certificate(subject, { issuer, ...options });
  return { 'tls.crt': cert, 'tls.key': key, 'ca.crt': issuer.cert };
}
