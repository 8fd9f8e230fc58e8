/** `spec.security` for a cluster of the Helm chart: the certificates that its nodes have, and one of its admins'. */
import { createPrivateKey } from 'node:crypto';
import { attempt, compact, mapValues, uniq, uniqBy } from 'es-toolkit';
import type { Ref, Stored } from '../../../shared/kubernetes/api.ts';
import type { Secret } from '../../../shared/kubernetes/kinds.ts';
import type { MountedFile, OldPool } from '../../adoption/old-pool.ts';
import { tlsPath } from '../../adoption/trust.ts';
import { certificatesIn } from '../../security/pem.ts';
import { matchesAdminDn, pluginSubject } from '../../security/subjects.ts';
import { type CERTIFICATES, copyName, type Draft } from './draft.ts';

interface Files {
  cert?: MountedFile;
  key?: MountedFile;
  ca?: MountedFile;
}

const filesOf = (pools: OldPool[], port: string) =>
  pools.flatMap((pool) =>
    pool.pods.map(({ metadata: { name } }) => {
      const at = (file: string) => pool.fileAt(tlsPath(name, pool.settings, `${port}.${file}`));
      return { pod: name, cert: at('pemcert'), key: at('pemkey'), ca: at('pemtrustedcas') };
    }),
  );

const subjectsIn = (pools: OldPool[], setting: string) =>
  uniq(pools.flatMap(({ settings }) => compact([settings[`plugins.security.${setting}`]].flat())));

const keyIn = (file?: MountedFile) => attempt(() => createPrivateKey(file?.text ?? ''))[1];

/** Looks through every Secret, because the nodes need not mount an admin's certificate. */
function adminFiles(secrets: Stored<Secret>[], subjects: string[]): Files | undefined {
  const pairs = secrets.flatMap(({ metadata: { name }, data = {} }) => {
    const files = Object.entries(data).map(([key, value]): MountedFile => ({
      kind: 'Secret',
      name,
      key,
      text: Buffer.from(value, 'base64').toString(),
    }));
    return files.flatMap((cert) => {
      const [leaf] = attempt(() => certificatesIn(cert.text))[1] ?? [];
      const isAdmin = leaf && subjects.some((subject) => matchesAdminDn(subject, pluginSubject(leaf.toString())));
      if (!isAdmin || leaf.validToDate < new Date()) return [];
      const key = files.find((file) => compact([keyIn(file)]).some((one) => leaf.checkPrivateKey(one)));
      return key ? { cert, key, ca: files.find((file) => file.key === 'ca.crt') } : [];
    });
  });
  return pairs.find(({ cert }) => cert.key === 'tls.crt') ?? pairs[0];
}

const isAsWeTakeIt = ({ cert, key, ca }: Files) =>
  [cert?.key, key?.key, ca?.key].join() === 'tls.crt,tls.key,ca.crt' &&
  [cert, key, ca].every((file) => file?.kind === 'Secret') &&
  cert?.name === key?.name;

export function chartSecurity({ name, namespace }: Required<Ref>, pools: OldPool[], all: Stored<Secret>[]) {
  const draft: Pick<Draft, 'secrets' | 'notes' | 'obstacles'> = { secrets: [], notes: [], obstacles: [] };
  if (!pools.some(({ secured }) => secured)) return { ...draft, security: { enabled: false } };

  function copy(certificate: (typeof CERTIFICATES)[number], files: Record<string, string | undefined>, from: Files[]) {
    const secret = { name: copyName(name, certificate) };
    const data = mapValues(files, (text = '') => Buffer.from(text).toString('base64'));
    const sources = uniq(from.flatMap(({ cert }) => cert?.name ?? [])).join(', ');
    draft.secrets.push({ metadata: { ...secret, namespace }, data });
    draft.notes.push(
      `The ${certificate} certificate is copied from ${sources} into Secret ${secret.name}. Renew it there from now on.`,
    );
    return { secret };
  }
  function supplied(certificate: (typeof CERTIFICATES)[number], files: Files) {
    const { cert, key, ca } = files;
    if (!isAsWeTakeIt(files))
      return copy(certificate, { 'tls.crt': cert?.text, 'tls.key': key?.text, 'ca.crt': ca?.text }, [files]);
    return { secret: { name: cert?.name }, ...(ca?.name !== cert?.name && { caSecret: { name: ca?.name } }) };
  }
  function layer(port: 'transport' | 'http') {
    const nodes = filesOf(pools, port);
    const [first = {}, second] = uniqBy(nodes, ({ cert }) => cert?.text);
    if (!nodes.every(({ key }) => keyIn(key)))
      draft.obstacles.push(
        `The key of the ${port} certificate is not a PEM file without a passphrase. Give the nodes such a key first.`,
      );
    if (!second) return supplied(port, first);
    if (port === 'http')
      draft.obstacles.push('The nodes serve clients different certificates. Give them all the same one first.');
    const pairs = nodes.flatMap(({ pod, cert, key }) => [
      [`${pod}.crt`, cert?.text] as const,
      [`${pod}.key`, key?.text] as const,
    ]);
    const cas = uniq(nodes.map(({ ca }) => ca?.text)).join('\n');
    return port === 'http'
      ? {}
      : { ...copy(port, { ...Object.fromEntries(pairs), 'ca.crt': cas }, nodes), perNode: true };
  }

  const adminDn = subjectsIn(pools, 'authcz.admin_dn');
  const transport = { ...layer('transport'), nodesDn: subjectsIn(pools, 'nodes_dn') };
  const http = { ...layer('http'), adminDn };
  const admin = adminFiles(all, adminDn);
  if (!admin)
    draft.obstacles.push(
      `No Secret of this namespace holds a valid certificate, with its key, whose subject is in plugins.security.authcz.admin_dn (${adminDn.join('; ') || 'it is empty'}). The Jobs need one: put it in a Secret as tls.crt, tls.key and ca.crt.`,
    );
  const ca = admin?.ca ?? filesOf(pools, 'http')[0]?.ca;
  const ofAdmin = admin && supplied('admin', { ...admin, ca: admin.ca ?? (ca && { ...ca, key: '' }) });
  return { ...draft, security: { tls: { transport, http }, config: { adminSecret: ofAdmin?.secret } } };
}
