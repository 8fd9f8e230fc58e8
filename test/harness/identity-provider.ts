import { generateKeyPairSync, sign } from 'node:crypto';
import { createServer } from 'node:http';
import { createServer as createTcpServer } from 'node:net';
import { serveToPods } from './sandbox-powers.ts';

const encode = (part: object) => Buffer.from(JSON.stringify(part)).toString('base64url');

/** The part of OpenID Connect that a node needs: it publishes a key, and signs tokens with it. */
export async function serveIdentityProvider() {
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const key = { kid: 'only', alg: 'RS256' };
  const keys = [{ ...publicKey.export({ format: 'jwk' }), ...key, use: 'sig' }];
  const { address, close } = await serveToPods(
    createServer(({ url }, response) => {
      response.setHeader('content-type', 'application/json');
      response.end(JSON.stringify(url === '/keys' ? { keys } : { jwks_uri: `http://${address}/keys` }));
    }),
  );
  function tokenFor(claims: object) {
    const signed = `${encode(key)}.${encode({ exp: Math.round(Date.now() / 1000) + 600, ...claims })}`;
    return `${signed}.${sign('sha256', Buffer.from(signed), privateKey).toString('base64url')}`;
  }
  return { url: `http://${address}/.well-known/openid-configuration`, tokenFor, close };
}

/** Stands where an LDAP server would, and hangs up on each bind. The REST API hides a domain's password; a bind does not. */
export async function serveDirectory() {
  const binds = [];
  const listener = createTcpServer((socket) =>
    socket.once('data', (request) => {
      binds.push(request.toString());
      socket.destroy();
    }),
  );
  return { ...(await serveToPods(listener)), binds };
}
