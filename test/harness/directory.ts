/** A real slapd, with two users and a group. It takes simple binds only over TLS. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client } from 'ldapts';
import { freePorts } from './api-server.ts';
import { PROJECT, run } from './process.ts';
import { serverCertificate } from './server-certificate.ts';
import { eventually } from './wait.ts';

const SUFFIX = 'dc=example,dc=com';
const ROOT = { dn: `cn=root,${SUFFIX}`, password: 'root' };

export const PEOPLE = `ou=people,${SUFFIX}`;
export const GROUPS = `ou=groups,${SUFFIX}`;
export const SEARCHER = { dn: `cn=search,${SUFFIX}`, password: 'CANARY bind $1 "é\\' };
export const passwordOf = (user: string) => `CANARY-password-of-${user}`;

const person = (uid: string) => ({
  objectClass: 'inetOrgPerson',
  uid,
  cn: uid,
  sn: uid,
  userPassword: passwordOf(uid),
});
const group = (cn: string, ...users: string[]) => ({
  objectClass: 'groupOfNames',
  cn,
  member: users.map((uid) => `uid=${uid},${PEOPLE}`),
});

const ENTRIES = {
  [SUFFIX]: { objectClass: 'domain', dc: 'example' },
  [PEOPLE]: { objectClass: 'organizationalUnit', ou: 'people' },
  [GROUPS]: { objectClass: 'organizationalUnit', ou: 'groups' },
  [SEARCHER.dn]: { objectClass: 'person', cn: 'search', sn: 'search', userPassword: SEARCHER.password },
  [`uid=ada,${PEOPLE}`]: person('ada'),
  [`uid=bob,${PEOPLE}`]: person('bob'),
  [`cn=ops,${GROUPS}`]: group('ops', 'ada'),
  [`cn=admin,${GROUPS}`]: group('admin', 'bob'),
};

const configuration = (prefix: string, folder: string) => `
${['core', 'cosine', 'inetorgperson'].map((name) => `include ${prefix}/etc/ldap/schema/${name}.schema`).join('\n')}
modulepath ${prefix}/usr/lib/ldap
moduleload back_mdb
TLSCertificateFile ${folder}/tls.crt
TLSCertificateKeyFile ${folder}/tls.key
security simple_bind=128
database mdb
suffix "${SUFFIX}"
rootdn "${ROOT.dn}"
rootpw ${ROOT.password}
directory ${folder}/data
dbnosync
access to attrs=userPassword by anonymous auth by * none
access to * by users read by * none
`;

export async function serveDirectory(host: string) {
  const prefix = (await run(join(PROJECT, 'test/bin/slapd-prefix'), [])).trim();
  const folder = mkdtempSync(join(tmpdir(), 'slapd-'));
  const { ca, cert, key } = await serverCertificate(host);
  mkdirSync(join(folder, 'data'));
  for (const [name, text] of Object.entries({ 'tls.crt': cert, 'tls.key': key, config: configuration(prefix, folder) }))
    writeFileSync(join(folder, name), text);
  const [plainPort, securePort] = await freePorts(2);
  const urls = { ldap: `ldap://${host}:${plainPort}`, ldaps: `ldaps://${host}:${securePort}` };
  const libraries = readdirSync(`${prefix}/usr/lib`).map((name) => `${prefix}/usr/lib/${name}`);
  // With -d, it stays in the foreground.
  const args = ['-d', 'none', '-f', join(folder, 'config'), '-h', Object.values(urls).join(' ')];
  const slapd = spawn(`${prefix}/usr/sbin/slapd`, args, {
    env: { LD_LIBRARY_PATH: libraries.join(':') },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let log = '';
  slapd.stderr.on('data', (chunk) => (log += chunk));
  const exited = once(slapd, 'exit');

  async function asRoot(work: (client: Client) => Promise<unknown>) {
    const client = new Client({ url: urls.ldaps, tlsOptions: { ca }, timeout: 10_000, connectTimeout: 10_000 });
    try {
      await client.bind(ROOT.dn, ROOT.password);
      await work(client);
    } finally {
      await client.unbind();
    }
  }
  async function close() {
    slapd.kill('SIGKILL');
    await exited;
    rmSync(folder, { recursive: true, force: true });
  }
  try {
    await eventually(
      'slapd to answer',
      () =>
        asRoot(() => Promise.resolve()).then(
          () => true,
          () => false,
        ),
      { seconds: 20 },
    );
    await asRoot(async (client) => {
      for (const [dn, attributes] of Object.entries(ENTRIES)) await client.add(dn, attributes);
    });
  } catch (error) {
    await close();
    throw new Error(`slapd has not started: ${log}`, { cause: error });
  }
  return {
    ...urls,
    ca,
    close,
    /** Connections are still accepted, and nothing answers them, which makes a client wait longest. */
    freeze: () => slapd.kill('SIGSTOP'),
    thaw: () => slapd.kill('SIGCONT'),
  };
}
