/** Asks an OpenID provider what a node and Dashboards would ask it. */
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { request } from 'node:https';
import * as z from 'zod';
import { discoveryUrl, type OidcProvider } from '../../shared/contracts/jobs/providers.ts';
import { parseJson } from '../../shared/json.ts';
import { shortened } from '../../shared/reason.ts';
import { connectionFault, DEADLINE_MS, Fault } from './fault.ts';

const MAX_REPLY_BYTES = 1024 * 1024;

/** The provider chooses some of these URLs, and a message must stay short. */
const shown = (url: string) => shortened(url.replace(/[?#].*/s, ''), 200);

async function send(url: string, ca: string | undefined, form?: Record<string, string>) {
  try {
    const headers = form && { 'content-type': 'application/x-www-form-urlencoded' };
    const options = { method: form ? 'POST' : 'GET', headers, ca, agent: false };
    const sent = request(url, { ...options, signal: AbortSignal.timeout(DEADLINE_MS) });
    // An error after the headers also ends the reading of the body, which reports it.
    sent.on('error', () => undefined).end(form && new URLSearchParams(form).toString());
    const [response] = (await once(sent, 'response')) as [IncomingMessage];
    let body = '';
    for await (const chunk of response.setEncoding('utf8')) {
      body += chunk as string;
      if (body.length > MAX_REPLY_BYTES) throw new Fault(`the reply of ${shown(url)} has more than 1 MiB`);
    }
    return { status: response.statusCode, body };
  } catch (error) {
    throw connectionFault(shown(url), error);
  }
}

async function read<Reply>(url: string, ca: string | undefined, schema: z.ZodType<Reply>, what: string) {
  const { status, body } = await send(url, ca);
  if (status !== 200) throw new Fault(`${shown(url)} answers with status ${status}`);
  const reply = parseJson(schema, body);
  if (!reply) throw new Fault(`${shown(url)} does not serve ${what}`);
  return reply;
}

const secureUrl = z.url({ protocol: /^https$/ });
const discovery = z.object({ issuer: z.string(), jwks_uri: secureUrl, token_endpoint: secureUrl.optional() });
const keySet = z.object({ keys: z.array(z.object({ kty: z.string() })) });

/** Returns the provider's token endpoint. */
export async function checkIssuer({ issuer, ca }: OidcProvider) {
  const found = await read(discoveryUrl(issuer), ca, discovery, 'an OpenID configuration with https URLs');
  if (found.issuer !== issuer)
    throw new Fault(`the provider calls itself ${JSON.stringify(shown(found.issuer))}, so set issuer to that`);
  const { keys } = await read(found.jwks_uri, ca, keySet, 'a set of keys');
  if (!keys.some(({ kty }) => kty === 'RSA'))
    throw new Fault(`${shown(found.jwks_uri)} has no RSA key, and OpenSearch verifies tokens with no other`);
  return found.token_endpoint;
}

/** Redeems a code that does not exist. A provider that accepts the client objects only to the code. */
export async function checkClient({ clientId, ca, dashboards }: OidcProvider, tokenEndpoint: string | undefined) {
  if (!dashboards) return;
  if (!tokenEndpoint) throw new Fault('the provider has no token endpoint, which Dashboards needs');
  const { body } = await send(tokenEndpoint, ca, {
    grant_type: 'authorization_code',
    code: 'check-of-the-client',
    redirect_uri: `${dashboards.url.replace(/\/$/, '')}/auth/openid/login`,
    client_id: clientId,
    client_secret: dashboards.clientSecret,
  });
  if (parseJson(z.object({ error: z.enum(['invalid_client', 'unauthorized_client']) }), body))
    throw new Fault('the provider refuses clientId with the secret of clientSecretFrom', true);
}
