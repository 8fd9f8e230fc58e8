import { createCa, DAY_MS, issueLeaf } from '../../../controller/security/issue.ts';

/** A CA that is not the operator's, and a way to issue certificates for `CN=<commonName>,OU=<unit>` from it. */
export async function givenAuthority(unit: string) {
  const now = Date.now();
  const ca = await createCa(unit, now);
  const issue = (commonName: string, names: string[] = []) =>
    issueLeaf(ca, {
      commonName,
      unit,
      names,
      usages: ['server', 'client'],
      issuedAt: now,
      notAfter: now + 300 * DAY_MS,
    });
  const files = ({ cert, key }) => ({ 'tls.crt': cert, 'tls.key': key, 'ca.crt': ca.cert });
  return { ca, issue, files };
}
