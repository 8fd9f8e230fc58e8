/** Whether old and new nodes would accept each other, and clients the new nodes. It needs the data of Secrets. */
import { X509Certificate } from 'node:crypto';
import { compact, uniq } from 'es-toolkit';
import * as z from 'zod';
import { NODE_OID } from '../security/issue.ts';
import { certificatesIn, issuersOf, isTrusted } from '../security/pem.ts';
import { matchesNodesDn, pluginSubject } from '../security/subjects.ts';
import type { OldPool, OldSettings } from './old-pool.ts';

export const SSL = 'plugins.security.ssl';
export const VERIFIES_NAMES = `${SSL}.transport.enforce_hostname_verification`;

/** One node's certificates, and what it asks of its peers. */
export interface NodeTls {
  name: string;
  transport: string;
  transportCas: string;
  http: string;
  httpCas: string;
  nodesDn: string[];
  verifiesNames: boolean;
}

const verifiesNames = (settings: OldSettings) =>
  String(settings['transport.ssl.enforce_hostname_verification'] ?? settings[VERIFIES_NAMES]) !== 'false';

/** The path of a file such as `transport.pemcert`, as the node in this pod reads it. */
export const tlsPath = (pod: string, settings: OldSettings, file: string) =>
  String(settings[`${SSL}.${file}_filepath`] ?? '').replaceAll(/\$\{(HOSTNAME|POD_NAME|node\.name)\}/g, pod);

/** `read` gives the text at a path in the node's config folder. A file that cannot be read is empty here. */
export function nodeTls(name: string, settings: OldSettings, read: (path: string) => string | undefined): NodeTls {
  const file = (key: string) => read(tlsPath(name, settings, key)) ?? '';
  return {
    name,
    transport: file('transport.pemcert'),
    transportCas: file('transport.pemtrustedcas'),
    http: file('http.pemcert'),
    httpCas: file('http.pemtrustedcas'),
    nodesDn: compact([settings['plugins.security.nodes_dn']].flat()),
    verifiesNames: verifiesNames(settings),
  };
}

export const oldNodesOf = (pool: OldPool) =>
  pool.pods.map(({ metadata }) => nodeTls(metadata.name, pool.settings, (path) => pool.fileAt(path)?.text));

/** What our Jobs and nodes must allow for while an old node runs. */
export const oldTls = z.object({ http: z.array(z.string()), verifiesNames: z.boolean() });
export type OldTls = z.infer<typeof oldTls>;

export function oldTlsOf(pools: OldPool[]): OldTls | undefined {
  const nodes = pools.filter(({ secured }) => secured).flatMap(oldNodesOf);
  if (nodes.length === 0) return undefined;
  // A file may hold the key too, so only its first certificate is kept.
  const http = uniq(nodes.flatMap((node) => certificatesIn(node.http)[0]?.toString() ?? []));
  return { http, verifiesNames: nodes.every((node) => node.verifiesNames) };
}

const isDemo = (pem: string) => certificatesIn(pem).some(({ issuer }) => issuer.includes('O=Example Com Inc.'));

/** The obstacles in the old nodes' own certificates. */
export function certificateObstacles(pool: OldPool) {
  if (!pool.secured || !pool.container) return [];
  const { set, settings } = pool;
  const nodes = oldNodesOf(pool);
  const subject = `The nodes of StatefulSet ${set.metadata.name}`;
  const namesNone = !Object.keys(settings).some((key) => key.startsWith(SSL) && key.endsWith('_filepath'));
  const usesDemoFiles = settings[`${SSL}.transport.pemcert_filepath`] === 'esnode.pem' && !pool.fileAt('esnode.pem');
  if (namesNone || usesDemoFiles || nodes.some(({ transport, http }) => isDemo(transport + http)))
    return [
      `${subject} use the demo certificates, whose keys everybody has. Give them certificates of your own first.`,
    ];
  if (settings[`${SSL}.http.enabled`] !== 'true')
    return [`${subject} have the security plugin, but serve HTTP without TLS. Turn that on first.`];
  const isReadable = ({ transport, transportCas, http }: NodeTls) =>
    [transport, transportCas, http].every((text) => certificatesIn(text).length > 0);
  return nodes.every(isReadable)
    ? []
    : [
        `${subject} do not take their certificates as PEM files from Secrets or ConfigMaps. Give them such files first.`,
      ];
}

function refusalBy(node: NodeTls, peer: NodeTls, host?: string) {
  const [leaf] = certificatesIn(peer.transport);
  if (!leaf || !isTrusted(peer.transport, certificatesIn(node.transportCas).map(String)))
    return 'its CA is not among those that it trusts';
  const subject = pluginSubject(leaf.toString());
  const isNode = leaf.subjectAltName?.includes(`Registered ID:${NODE_OID}`);
  if (!isNode && !node.nodesDn.some((entry) => matchesNodesDn(entry, subject)))
    return `no entry of its nodes_dn matches "${subject}"`;
  return host && node.verifiesNames && !leaf.checkHost(host)
    ? `it verifies host names, and the certificate is not valid for ${host}`
    : undefined;
}

function keepsCa(old: NodeTls, ours: NodeTls) {
  const [leaf, ...chain] = certificatesIn(old.http);
  const ca = leaf && issuersOf(leaf, [...chain, ...certificatesIn(old.httpCas)]).at(-1);
  const isSame = leaf?.issuer === new X509Certificate(ours.http).issuer;
  return ca ? isTrusted(ours.http + ours.httpCas, [ca.toString()]) : isSame;
}

/** `ours` is the node that will take the place of `old`, and `host` the name that it will publish. */
export function trustObstacles(old: NodeTls, ours: NodeTls, host: string | undefined) {
  const [byOld, byNew] = [refusalBy(old, ours, host), refusalBy(ours, old)];
  const advice = 'Name the certificates or the CA that the nodes have now in spec.security.tls';
  return compact([
    byOld && `An old node would refuse the transport certificate of a new one, because ${byOld}. ${advice}.`,
    byNew && `A new node would refuse the transport certificate of an old one, because ${byNew}. ${advice}.`,
    !keepsCa(old, ours) && `New nodes would serve clients a certificate from another CA. ${advice}.http.`,
  ]);
}
