/** The operator's side: each piece of work is one write to the resource. */
import { clusters } from '../../../shared/api/cluster/resource.ts';
import { ANY_DISK, pool } from '../../harness/given.ts';
import { kubernetes, NAME, NODES, POOL, type Site } from './site.ts';

const poolOf = (replicas: number, fields = {}) => [pool(POOL, replicas, undefined, fields)];

export function operatorAt({ namespace }: Pick<Site, 'namespace'>) {
  const ref = { namespace, name: NAME };
  const general = { version: '2.19.1', additionalConfig: ANY_DISK };
  let fields = {};
  return {
    form: () => kubernetes.create(clusters, { metadata: ref, spec: { general, nodePools: poolOf(NODES) } }),
    restart(restarted: string) {
      fields = { annotations: { restarted } };
      return kubernetes.patch(clusters, ref, { spec: { nodePools: poolOf(NODES, fields) } });
    },
    shrink: () => kubernetes.patch(clusters, ref, { spec: { nodePools: poolOf(NODES - 1, fields) } }),
  };
}
