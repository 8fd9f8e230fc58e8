import { randomBytes } from 'node:crypto';
import type { Cluster } from '../../shared/api/cluster/resource.ts';
import { discoveryUrl } from '../../shared/contracts/jobs/providers.ts';
import { digest } from '../../shared/digest.ts';
import type { Reason } from '../../shared/reason.ts';
import { accountFor, readLogin } from './accounts.ts';
import { CLIENT_USERS } from './client-users.ts';
import type { SecuritySources } from './desired.ts';
import { clientSecretNames } from './names.ts';
import { bundle } from './pem.ts';
import { trustedCas } from './rotation.ts';
import { type Accounts, type Client, CLIENTS, type SecurityState } from './state.ts';
import type { SecretContent } from './store.ts';
import { UnusableError, userSecret } from './user-secret.ts';

export type ClientProblems = Partial<Record<Client, Reason>>;

/** How Dashboards or Prometheus reaches a secured cluster. It holds no secret. */
export interface ClientAccess {
  /** The name of the Secret that holds `username`, `password` and `ca.crt`, and for Dashboards `cookie`. */
  secret: string;
  /** A host name that the nodes' HTTP certificate is valid for. */
  serverName: string;
  /** Changes whenever the Secret's content changes. */
  revision: string;
  /** For Dashboards. The Secret then also holds the keys in `OIDC_KEYS`, but `ca` only with `hasCa`. */
  oidc?: { connectUrl: string; clientId: string; scopes: string[]; dashboardsUrl: string; hasCa: boolean };
}

export const OIDC_KEYS = { clientSecret: 'oidc-client-secret', ca: 'oidc-ca.crt' };

const clientSpecs = ({ spec: { dashboards, general } }: Cluster) => ({
  dashboards: {
    enabled: dashboards?.enable,
    given: dashboards?.opensearchCredentialsSecret?.name,
    field: 'spec.dashboards.opensearchCredentialsSecret',
  },
  monitoring: {
    enabled: general.monitoring?.enable,
    given: general.monitoring?.monitoringUserSecret,
    field: 'spec.general.monitoring.monitoringUserSecret',
  },
});

/** The operator writes a generated password Secret only once, so that a user may edit it. */
async function wantedLogin({ store, cluster, before }: SecuritySources, client: Client) {
  const { given, field } = clientSpecs(cluster)[client];
  const { access, password: name } = clientSecretNames(cluster.name, client);
  const username = CLIENT_USERS[client];
  if (store.isForeign(await store.find(access))) {
    throw new UnusableError('SecretNameTaken', `Secret "${access}" is not this cluster's. Remove it.`);
  }
  if (given) return readLogin(userSecret(await store.find(given), given, field), username);
  const earlier = before?.accounts.clients?.[client];
  const password = earlier?.username === username ? earlier.password : randomBytes(24).toString('base64url');
  const secret = (await store.find(name)) ?? (await store.write(undefined, { name, files: { username, password } }));
  return readLogin(userSecret(secret, name, `the password for ${client}`), username);
}

/** A client whose Secret is unusable keeps its current account, and blocks nothing else. */
export async function wantedClients(inputs: SecuritySources) {
  const accounts: NonNullable<Accounts['clients']> = {};
  const clientProblems: ClientProblems = {};
  for (const client of CLIENTS.filter((client) => clientSpecs(inputs.cluster)[client].enabled)) {
    const earlier = inputs.before?.accounts.clients?.[client];
    try {
      accounts[client] = await accountFor(await wantedLogin(inputs, client), earlier);
    } catch (error) {
      if (!(error instanceof UnusableError)) throw error;
      clientProblems[client] = error.problem;
      if (earlier) accounts[client] = earlier;
    }
  }
  return { clients: Object.keys(accounts).length > 0 ? accounts : undefined, clientProblems };
}

function oidcOf({ providers }: Accounts) {
  const { issuer, clientId, ca, dashboards } = providers?.oidc ?? {};
  if (!issuer || !clientId || !dashboards) return undefined;
  const { url: dashboardsUrl, scopes, clientSecret } = dashboards;
  return {
    settings: { connectUrl: discoveryUrl(issuer), clientId, scopes, dashboardsUrl, hasCa: !!ca },
    files: { [OIDC_KEYS.clientSecret]: clientSecret, ...(ca && { [OIDC_KEYS.ca]: ca }) },
  };
}

const enabledClients = ({ accounts, certificates }: SecurityState, now: number) =>
  CLIENTS.flatMap((client) => {
    const account = accounts.clients?.[client];
    const oidc = client === 'dashboards' ? oidcOf(accounts) : undefined;
    return account ? [{ client, ...account, oidc, ca: bundle(trustedCas(certificates.slots.http, now)) }] : [];
  });

/** The hash has a random salt, so nothing about the password can be learnt from a digest that includes it. */
export const clientCopies = (cluster: Cluster, state: SecurityState, now: number): SecretContent[] =>
  enabledClients(state, now).map(({ client, username, password, hash, ca, oidc }) => ({
    name: clientSecretNames(cluster.name, client).access,
    files: {
      username,
      password,
      'ca.crt': ca,
      ...(client === 'dashboards' && { cookie: digest([password, hash], 64) }),
      ...oidc?.files,
    },
  }));

export const clientAccess = (cluster: Cluster, state: SecurityState, serverName: string, now: number) =>
  Object.fromEntries(
    enabledClients(state, now).map(({ client, hash, ca, oidc }): [Client, ClientAccess] => [
      client,
      {
        secret: clientSecretNames(cluster.name, client).access,
        serverName,
        revision: digest(oidc ? [hash, ca, oidc.files] : [hash, ca]),
        ...(oidc && { oidc: oidc.settings }),
      },
    ]),
  );
