import { Command } from 'commander';
import { serviceName } from '../../shared/api/cluster/resource.ts';
import { securityEnabled } from '../../shared/api/cluster/security-spec.ts';
import { clusterSpec } from '../../shared/api/cluster/spec.ts';
import { hasStatus, ignoreStatus } from '../../shared/kubernetes/api.ts';
import { configMaps, secrets } from '../../shared/kubernetes/kinds.ts';
import { caConfigMapName } from '../../shared/names.ts';
import { isOwnedBy } from '../runtime/metadata.ts';
import { readLogin } from '../security/accounts.ts';
import { secretNames } from '../security/names.ts';
import { userSecret } from '../security/user-secret.ts';
import { outputOption, plain, print, table, type Output } from './output.ts';
import { findCluster, sessionOf } from './session.ts';

export const credentialsCommand = new Command('credentials')
  .description("print a cluster's address, and its admin's name and password")
  .argument('[cluster]', "default: the namespace's only one")
  .option('--ca', 'print only the CA that clients should trust, as PEM')
  .addOption(outputOption().conflicts('ca'))
  .action(async (given: string | undefined, options: Output & { ca?: boolean }, command: Command) => {
    const session = await sessionOf(command);
    const resource = await findCluster(session, given);
    const { name, namespace, uid } = resource.metadata;
    const spec = clusterSpec.parse(resource.spec);
    const address = `${serviceName({ name, namespace, uid, generation: 0, spec })}.${namespace}.svc:${spec.general.httpPort}`;
    if (!securityEnabled(spec.security)) {
      throw new Error(`Cluster ${name} runs without security, so it has no credentials. It is at http://${address}.`);
    }
    async function open(secret: string, role: string) {
      const found = await session.kubernetes.get(secrets, { name: secret, namespace });
      if (!found)
        throw new Error(`Secret "${secret}" (${role}) does not exist. See "kubectl opensearch status ${name}".`);
      return userSecret(found, secret, role);
    }
    async function readCa() {
      const ref = { name: caConfigMapName(name), namespace };
      const found = await session.kubernetes.get(configMaps, ref).catch(ignoreStatus(403));
      const published = found && isOwnedBy(found, { uid }) ? found.data?.['ca.crt'] : undefined;
      if (published) return published;
      // The workers' Secret holds the CA no matter who issued the certificates.
      const secret = await open(secretNames(name).worker, 'the CA').catch((error: unknown) => {
        if (!hasStatus(error, 403)) throw error;
        throw new Error(
          `ConfigMap "${ref.name}" is missing, is not the operator's, or is not yours to read. See "kubectl opensearch status ${name}".`,
        );
      });
      return secret.text('ca.crt');
    }
    if (options.ca) return void process.stdout.write(await readCa());

    const source = spec.security.config?.adminCredentialsSecret?.name || secretNames(name).password;
    const login = { url: `https://${address}`, ...readLogin(await open(source, "the admin's password")) };
    if (spec.security.login?.passwordLogin === false) {
      console.error(
        `warning: OpenSearch refuses this password, because spec.security.login.passwordLogin is false. The admin certificate is in Secret "${spec.security.config?.adminSecret?.name || secretNames(name).admin}".`,
      );
    }
    print(options, { ...login, ca: options.output && (await readCa()) }, () =>
      table(Object.entries(login).map(([key, value]) => [`${key}:`, plain(value)])),
    );
  });
