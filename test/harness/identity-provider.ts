/** An OpenID provider over TLS, at which anybody may log in under any name. */
import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, request } from 'node:https';
import { text } from 'node:stream/consumers';
import Provider from 'oidc-provider';
import { serverCertificate } from './server-certificate.ts';

export const DASHBOARDS_URL = 'https://logs.example.com';
export const CLIENT = { id: 'opensearch', secret: 'CANARY client $ecret&=+' };

type Serve = (server) => Promise<{ address: string; close: () => void }>;

function configuration(groups: Record<string, string[]>) {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const client = (id: string) => ({
    client_id: id,
    client_secret: CLIENT.secret,
    redirect_uris: [`${DASHBOARDS_URL}/auth/openid/login`],
    token_endpoint_auth_method: 'client_secret_post',
  });
  return {
    clients: [client(CLIENT.id), client('another')],
    jwks: { keys: [privateKey.export({ format: 'jwk' })] },
    cookies: { keys: [randomBytes(16).toString('hex')] },
    claims: { email: ['email'], profile: ['groups'] },
    conformIdTokenClaims: false,
    features: { devInteractions: { enabled: false } },
    ttl: Object.fromEntries(['AccessToken', 'Grant', 'IdToken', 'Interaction', 'Session'].map((kind) => [kind, 1800])),
    findAccount: (_context, sub: string) => ({
      accountId: sub,
      claims: () => ({ sub, email: `${sub}@example.com`, groups: groups[sub] ?? [] }),
    }),
  };
}

/** `serve` makes a server listen, as `serveToPods` does. `groups` has the groups of each user. */
export async function serveIdentityProvider(serve: Serve, groups: Record<string, string[]> = {}) {
  const server = createServer();
  const { address, close } = await serve(server);
  const { ca, cert, key } = await serverCertificate(address.split(':')[0]);
  server.setSecureContext({ cert, key });
  const issuer = `https://${address}`;
  const provider = new Provider(issuer, configuration(groups));
  const handle = provider.callback();
  const state = { down: false, requests: [] as string[] };

  async function consent(incoming, response) {
    const { params } = await provider.interactionDetails(incoming, response);
    const grant = new provider.Grant({ accountId: params.login_hint, clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    const result = { login: { accountId: params.login_hint }, consent: { grantId: await grant.save() } };
    await provider.interactionFinished(incoming, response, result);
  }
  server.on('request', (incoming, response) => {
    state.requests.push(incoming.url);
    if (state.down) return;
    void (incoming.url.startsWith('/interaction/') ? consent : handle)(incoming, response);
  });

  async function send(url: string | URL, headers = {}, form?: object) {
    const sent = request(url, { ca, headers, method: form ? 'POST' : 'GET', signal: AbortSignal.timeout(20_000) });
    const [response] = await once(sent.end(form && new URLSearchParams({ ...form }).toString()), 'response');
    return { headers: response.headers, body: await text(response) };
  }

  /** Logs in as a browser and Dashboards do together, and resolves to the ID token that Dashboards would send. */
  async function logIn(user: string, given = {}) {
    const { connectUrl, id, secret, scope, baseUrl } = {
      ...CLIENT,
      connectUrl: `${issuer}/.well-known/openid-configuration`,
      scope: 'openid profile email',
      baseUrl: DASHBOARDS_URL,
      ...given,
    };
    const endpoints = JSON.parse((await send(connectUrl)).body);
    const client = { client_id: id, redirect_uri: `${baseUrl}/auth/openid/login` };
    const query = new URLSearchParams({ ...client, response_type: 'code', scope, login_hint: user });
    let next = new URL(`${endpoints.authorization_endpoint}?${query.toString()}`);
    const cookies: string[] = [];
    for (let hops = 0; next.origin === issuer; hops++) {
      const { headers, body } = await send(next, { cookie: cookies.join('; ') });
      if (!headers.location || hops > 5) throw new Error(`The login has ended at ${next.pathname}: ${body}`);
      cookies.unshift(...(headers['set-cookie'] ?? []).map((cookie) => cookie.split(';')[0]));
      next = new URL(headers.location, issuer);
    }
    const form = {
      ...client,
      client_secret: secret,
      grant_type: 'authorization_code',
      code: next.searchParams.get('code'),
    };
    const { body } = await send(
      endpoints.token_endpoint,
      { 'content-type': 'application/x-www-form-urlencoded' },
      form,
    );
    const token: string = JSON.parse(body).id_token;
    if (!token) throw new Error(`The provider has given no token: ${body}`);
    return token;
  }

  /** While `down` is set, it accepts requests and answers none. */
  return Object.assign(state, { issuer, ca, logIn, close });
}
