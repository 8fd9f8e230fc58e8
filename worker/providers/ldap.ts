/** Asks an LDAP server what a node would ask it. */
import { isIP } from 'node:net';
import { connect, type ConnectionOptions } from 'node:tls';
import { attempt, withTimeout } from 'es-toolkit';
import { Client, FilterParser, InvalidCredentialsError, ResultCodeError } from 'ldapts';
import type { LdapProvider } from '../../shared/contracts/jobs/providers.ts';
import { connectionFault, DEADLINE_MS, Fault } from './fault.ts';

/** Fills the plugin's placeholders. */
const filled = (filter: string, value: string) => filter.replaceAll(/\{[012]\}/g, value);

/** The library's parser forgives a missing parenthesis, and the nodes' parser does not. */
const isBalanced = (filter = '') => filter.split('(').length === filter.split(')').length;

export function checkFilters({ users, groups }: LdapProvider) {
  for (const [field, search] of Object.entries({ userFilter: users, groupFilter: groups })) {
    const [error] = attempt(() => search && FilterParser.parseString(filled(search.filter, 'name')));
    if (error || !isBalanced(search?.filter)) throw new Fault(`${field} is not a valid LDAP filter`);
  }
}

/** The server's own text is left out, because it may quote the request. */
const refusing = (url: string, what: string) => (error: unknown) => {
  if (!(error instanceof ResultCodeError)) throw error;
  throw new Fault(`${url} refuses ${what} (${error.name})`, error instanceof InvalidCredentialsError);
};

async function converse(client: Client, url: string, ldap: LdapProvider, tls: ConnectionOptions) {
  const { bind, users, groups } = ldap;
  if (ldap.startTls) await client.startTLS(tls).catch(refusing(url, 'to start TLS'));
  if (bind) await client.bind(bind.dn, bind.password).catch(refusing(url, 'bindDn with its password'));
  const finds = (field: string, base: string, options: { scope: 'base' } | { filter: string }) =>
    client
      .search(base, { ...options, sizeLimit: 1, attributes: ['1.1'] })
      .then(({ searchEntries }) => searchEntries.length > 0, refusing(url, `a search of ${field}`));
  const anybody = filled(users.filter, '*').replaceAll(/\*+/g, '*');
  if (!(await finds('userBase', users.base, { filter: anybody })))
    throw new Fault(`${url} shows no user below userBase who matches userFilter`);
  if (groups && !(await finds('groupBase', groups.base, { scope: 'base' })))
    throw new Fault(`${url} does not show groupBase`);
}

export async function checkServer(ldap: LdapProvider, url: string) {
  const host = URL.parse(url)?.hostname;
  if (!host) throw new Fault(`${url} has no valid port`);
  const tls = { ca: ldap.ca, host, ...(!isIP(host) && { servername: host }) };
  const sockets: ReturnType<typeof connect>[] = [];
  const client = new Client({
    url,
    connectTimeout: DEADLINE_MS,
    timeout: DEADLINE_MS,
    tlsOptions: url.startsWith('ldaps:') ? tls : undefined,
    // The library sets no deadline for the handshake of StartTLS, and would leave its socket open.
    createSecureConnection: ((...args: Parameters<typeof connect>) => {
      const socket = connect(...args);
      sockets.push(socket);
      return socket;
    }) as typeof connect,
  });
  try {
    await withTimeout(() => converse(client, url, ldap, tls), 2 * DEADLINE_MS);
  } catch (error) {
    throw connectionFault(url, error);
  } finally {
    await withTimeout(() => client.unbind(), DEADLINE_MS).catch(() => undefined);
    for (const socket of sockets) socket.destroy();
  }
}
