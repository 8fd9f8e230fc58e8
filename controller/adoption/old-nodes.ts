/** What our nodes and Jobs do differently while old nodes are members. */
import { compact } from 'es-toolkit';
import type { Cluster } from '../../shared/api/cluster/resource.ts';
import { secrets } from '../../shared/kubernetes/kinds.ts';
import type { Context } from '../runtime/context.ts';
import { cachedIn } from '../runtime/metadata.ts';
import { workerAccess } from '../security/mounts.ts';
import { secretNames, SHARED } from '../security/names.ts';
import type { Secured } from '../security/secure.ts';
import { type OldTls, VERIFIES_NAMES } from './trust.ts';

/**
 * Jobs ask for a host name that the old certificates have too. Old nodes that verify no host names have certificates
 * without theirs, so new nodes cannot verify them either. That is no part of what the spec asks for, and restarts no
 * node when it ends.
 */
export function besideOldNodes(context: Context, cluster: Cluster, security: Secured, old: OldTls): Secured {
  const served = cachedIn(context, secrets, cluster, secretNames(cluster.name).node)?.data?.[`http-${SHARED}.crt`];
  const certificates = [...old.http, ...compact([served && Buffer.from(served, 'base64').toString()])];
  const { tls } = workerAccess({ cluster, clusterDomain: context.config.clusterDomain }, certificates);
  const settings = { ...security.node.settings, ...(!old.verifiesNames && { [VERIFIES_NAMES]: false }) };
  return { ...security, tls, node: { ...security.node, settings } };
}
