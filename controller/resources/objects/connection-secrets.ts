/** What a connection Secret looks like, and whose it is. */
import type { Ref, Resource } from '../../../shared/kubernetes/api.ts';
import { annotations, clusterLabels, labels, OPERATOR } from '../../../shared/names.ts';
import { type Reason, stalled } from '../../../shared/reason.ts';
import type { Found } from '../../security/store.ts';
import type { Declared } from './declared.ts';

export const BINDING_TYPE = 'opensearch';

export const SECRET_TYPE = `servicebinding.io/${BINDING_TYPE}`;

/** The mark has the Secret's own name, so that the operator neither changes nor deletes somebody's copy of it. */
export const markOf = (secret: string, user: string) => ({ [annotations.connection]: `${secret}/${user}` });

/** The user in OpenSearch for whom the operator made this Secret. It has no UID, so it holds after a restore too. */
export function userOf(cluster: Ref, { metadata = {} }: Resource) {
  const [secret, user] = metadata.annotations?.[annotations.connection]?.split('/') ?? [];
  const isOurs = metadata.labels?.[labels.managedBy] === OPERATOR && metadata.labels[labels.cluster] === cluster.name;
  return isOurs && secret === metadata.name ? user : undefined;
}

export const valueIn = (secret: Found, key: string) => Buffer.from(secret?.data?.[key] ?? '', 'base64').toString();

/** Enough of a new connection Secret for a quota or a policy to judge it. */
export const trialSecret = (cluster: Required<Ref>, name: string, user: string) => ({
  metadata: {
    name,
    namespace: cluster.namespace,
    labels: clusterLabels(cluster.name),
    annotations: markOf(name, user),
  },
  type: SECRET_TYPE,
});

/** Why a user may not have the Secret that it names. To be asked of each in order, oldest first. */
export function secretNameCheck(cluster: Ref) {
  const claimed = new Map<string, string>();
  return ({ target }: Declared, name: string, live: Resource | undefined): Reason | undefined => {
    const holder = live ? userOf(cluster, live) : (claimed.get(name) ?? target.name);
    if (holder === target.name) return void claimed.set(name, holder);
    return stalled(
      'SecretNameTaken',
      holder === undefined
        ? `Secret "${name}" (spec.connectionSecret) exists, and the operator did not make it for this user. Choose another name, or delete that Secret.`
        : `Secret "${name}" (spec.connectionSecret) belongs to the user "${holder}". Choose another name.`,
    );
  };
}
