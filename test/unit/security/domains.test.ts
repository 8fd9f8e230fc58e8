import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { expect } from 'chai';
import { attempt } from 'es-toolkit';
import { stringify } from 'yaml';
import { readFiles } from '../../../controller/security/files.ts';
import { userSecret } from '../../../controller/security/user-secret.ts';
import { encoded, givenWorld } from './given.ts';

const fileOf = (dynamic) => ({ 'config.yml': stringify({ config: { dynamic } }) });
const refusalOf = (dynamic) =>
  attempt<unknown, Error>(() => readFiles(userSecret({ data: encoded(fileOf(dynamic)) }, 'files', 'field')))[0]
    ?.message;

const domain = (type, config = {}, rest = {}) => ({
  order: 1,
  http_authenticator: { type, config },
  authentication_backend: { type: 'noop' },
  ...rest,
});
const only = (...given: Parameters<typeof domain>) => ({ authc: { sso: domain(...given) } });
const jwt = (signing_key, rest?) => only('jwt', { signing_key }, rest);

describe('a config.yml (F98)', () => {
  const key = randomBytes(64).toString('base64');
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const pem = publicKey.export({ type: 'spki', format: 'pem' }).toString();
  const saml = { kibana_url: 'https://d', idp: { metadata_url: 'https://i' }, exchange_key: 'hunter2-_aaa' };
  const ldap = { type: 'ldap', config: { password: 'hunter2' } };

  const refused = {
    'signing_key: must be Base64': [
      jwt('hunter2 is no Base64!'),
      jwt(`${key}=`),
      jwt([key, 'hunter2!']),
      jwt(pem.replaceAll('\n', ' ')),
      jwt(privateKey.export({ type: 'pkcs8', format: 'pem' })),
      jwt('hunter2!', { http_enabled: 'True' }),
      { on_behalf_of: { enabled: false, signing_key: 'hunter2!'.repeat(8), encryption_key: key } },
    ],
    'signing_key: must decode to at least 32 bytes': [jwt('hunter22'), jwt(`${key},hunter22`)],
    'signing_key: holds no whole RSA or ECDSA public key': [jwt(pem.replace(/\n.{8}/, '\n'))],
    'signing_key: is needed': [only('jwt'), jwt('')],
    'signing_key: must have at least 64': [{ on_behalf_of: { signing_key: 'hunter22', encryption_key: key } }],
    'encryption_key: must be Base64': [{ on_behalf_of: { signing_key: key, encryption_key: 'hunter2!' } }],
    'openid_connect_url: is needed': [only('openid')],
    'idp_request_timeout_ms: must be a whole': [only('openid', { jwks_uri: 'u', idp_request_timeout_ms: '5s' })],
    'kibana_url: is needed': [only('saml', { ...saml, kibana_url: null })],
    'idp: needs metadata_url': [only('saml', { ...saml, idp: {} })],
    'exchange_key: must be URL-safe': [only('saml', { ...saml, exchange_key: 'hunter2+' })],
    'exchange_key: is needed': [only('saml', { ...saml, exchange_key: null })],
    'http_authenticator.type: must be one of': [only('hunter2'), only('constructor')],
    'authentication_backend.type: must be one of': [only('basic', {}, { authentication_backend: { type: 'LDAP' } })],
    'authorization_backend.type: must be one of': [{ authz: { roles: { authorization_backend: { type: 'ad' } } } }],
    'limit.type: ': [{}, { type: 'user' }].map((limit) => ({ auth_failure_listeners: { limit } })),
    'order: must differ from the order of basic_internal_auth_domain': [
      only('basic', {}, { order: 4, authentication_backend: ldap }),
    ],
    'b.order: must differ from the order of a': [
      { authc: { a: domain('proxy'), b: domain('basic', {}, { order: '1' }) } },
    ],
  };
  for (const [message, files] of Object.entries(refused)) {
    it(`is refused with "${message}", and no value is quoted`, () => {
      for (const dynamic of files) {
        const refusal = refusalOf(dynamic);
        expect(refusal, JSON.stringify(dynamic)).to.include('config.yml: config.dynamic.').and.include(message);
        expect(refusal).not.to.match(/hunter2|[\w+/]{40}/);
      }
    });
  }

  const accepted = {
    'the keys that the plugin reads': [
      key,
      key.replaceAll('=', ''),
      `${key}\n`,
      pem,
      [key, pem],
      `${key}, ${key},`,
    ].map((one) => jwt(one)),
    'keys from elsewhere': [jwt('${env.JWT_KEY}'), only('jwt', { jwks_uri: 'https://i', signing_key: 'unused!' })],
    "the disabled examples of the plugin's own file": [false, 'false', '${env.ON}'].map((http_enabled) =>
      jwt('base64 encoded HMAC key or public RSA/ECDSA pem key', { http_enabled, order: 4 }),
    ),
    'SAML with nested or dotted keys': [
      only('saml', saml),
      only('saml', { kibana_url: 'u', 'idp.metadata_file': 'f', jwt: { 'key.k': 'aaaa' } }),
    ],
    'a Java class, and a domain without an authenticator': [only('com.example.Sso'), { authc: { old: { order: 4 } } }],
    'password login under another name or order': [
      only('basic', {}, { order: 4, authentication_backend: { type: 'internal' } }),
      { authc: { basic_internal_auth_domain: domain('basic'), sso: domain('proxy', {}, { order: 4 }) } },
    ],
    'on_behalf_of and listeners': [
      { on_behalf_of: { enabled: false } },
      { on_behalf_of: { signing_key: key, encryption_key: key } },
      { auth_failure_listeners: { limit: { type: 'ip' } } },
    ],
  };
  for (const [what, files] of Object.entries(accepted)) {
    it(`is accepted with ${what}`, () => {
      for (const dynamic of files) expect(refusalOf(dynamic), JSON.stringify(dynamic)).to.equal(undefined);
    });
  }

  it('reaches no Job once it is refused, and the last good one stays', async () => {
    const world = givenWorld({ config: { securityConfigSecret: { name: 'files' } } });
    world.give('files', fileOf(jwt(key)));
    await (await world.form()).succeed();
    world.give('files', fileOf(jwt('hunter2!')));
    const { problems, jobs } = await world.reconcile();
    expect([problems[0].reason, jobs]).to.eql(['SecretInvalid', []]);
    expect(JSON.stringify(world.order())).to.include(key).and.not.include('hunter2');
  });
});
