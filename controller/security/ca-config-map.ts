import type { Cluster } from '../../shared/api/cluster/resource.ts';
import { configMaps } from '../../shared/kubernetes/kinds.ts';
import { caConfigMapName } from '../../shared/names.ts';
import { problemOf } from '../../shared/reconcile/errors.ts';
import type { Context } from '../runtime/context.ts';
import { NameTakenError } from '../runtime/ensure.ts';
import { ownedMetadata } from '../runtime/metadata.ts';

/**
 * Gives the CAs to those who may read no Secret. If it cannot, it only returns a warning, because the cluster does not
 * need the ConfigMap, and somebody may have made their own under that name.
 */
export async function publishCa(context: Context, cluster: Cluster, ca: string) {
  const name = caConfigMapName(cluster.name);
  try {
    await context.ensure(configMaps, { metadata: ownedMetadata(cluster, name), data: { 'ca.crt': ca } });
    return undefined;
  } catch (error) {
    return error instanceof NameTakenError
      ? `ConfigMap "${name}" is somebody else's, so the operator does not write the CA to it. Delete it, and the operator creates its own.`
      : `The operator cannot write the CA to ConfigMap "${name}". ${problemOf(error).message}`;
  }
}
