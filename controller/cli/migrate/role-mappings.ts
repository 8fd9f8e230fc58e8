/** The other operator kept the image's roles_mapping.yml unless it was given one. Here only `admin` is mapped. */
import { difference, uniq } from 'es-toolkit';
import { type Source, wasSecured } from './cluster-defaults.ts';
import { type Finding, note, set } from './finding.ts';
import { fileOf, hasFile } from './input-secrets.ts';

const FILE = 'roles_mapping.yml';

/** The role that the image gives to each backend role. */
const IMAGE_MAPPINGS = new Map([
  ['kibanauser', 'kibana_user'],
  ['logstash', 'logstash'],
  ['readall', 'readall'],
  ['snapshotrestore', 'manage_snapshots'],
]);

const UNLESS = `, unless the cluster had a ${FILE} of its own`;

export function clusterMappings(source: Source): Finding[] {
  const replaced = hasFile(source, FILE);
  if (replaced) {
    if (fileOf(source, FILE)?.some(({ path }) => path[0] === 'all_access') !== false) return [];
    const why = `the backend role admin has all_access here. To end that, add "all_access: { backend_roles: [] }" to ${FILE}`;
    return [note(['spec', 'security', 'config', 'securityConfigSecret'], why)];
  }
  const pairs = [...IMAGE_MAPPINGS].map(([group, role]) => `${role} to ${group}`).join(', ');
  const why =
    `the image gave own_index to every user, and these roles to backend roles: ${pairs}${replaced === false ? '' : UNLESS}. ` +
    'Here they have none, so write an OpensearchUserRoleBinding for each that you rely on';
  return [note(['spec', 'security'], why)];
}

export interface UserSpec {
  backendRoles?: string[];
  opendistroSecurityRoles?: string[];
}

/** A user gets a role only if the input proves that it had the role. */
export function userMappings(spec: UserSpec, cluster: Source | undefined): Finding[] {
  const { backendRoles = [], opendistroSecurityRoles: own = [] } = spec;
  const lost = difference(uniq(backendRoles.flatMap((group) => IMAGE_MAPPINGS.get(group) ?? [])), own);
  const replaced = cluster && hasFile(cluster, FILE);
  if (lost.length === 0 || replaced || (cluster && !wasSecured(cluster))) return [];
  const field = ['spec', 'opendistroSecurityRoles'];
  const had = `the image's mappings gave ${lost.join(' and ')} to the user's backend roles`;
  if (replaced === false) return [set(field, [...own, ...lost], `${had}, and here they do not`)];
  const advice = 'Add that here, or give migrate the cluster and its securityConfigSecret in the same input';
  return [note(field, `${had}${UNLESS}. Here they do not. ${advice}`)];
}
