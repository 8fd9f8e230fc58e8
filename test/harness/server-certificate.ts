import { DAY_MS, issueLeaf } from '../../controller/security/issue.ts';
import { wantedAuthority } from '../../controller/security/generated.ts';

/** A certificate for a server of the test, from a CA of its own. */
export async function serverCertificate(host: string) {
  const now = Date.now();
  const authority = await wantedAuthority(undefined, { name: 'company', request: undefined, now });
  const leaf = await issueLeaf(authority, {
    commonName: host,
    unit: 'company',
    names: [host],
    usages: ['server'],
    issuedAt: now,
    notAfter: now + DAY_MS,
  });
  return { ...leaf, ca: authority.cert };
}
