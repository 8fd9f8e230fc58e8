import { clusters } from '../../shared/api/cluster/resource.ts';
import type { Stored } from '../../shared/kubernetes/api.ts';
import { type Secret, secrets } from '../../shared/kubernetes/kinds.ts';
import { annotations } from '../../shared/names.ts';
import type { Service } from '../runtime/context.ts';
import { clusterOf, keyOf } from '../runtime/groups.ts';
import { secretNames } from './names.ts';

/** The time in one cluster's state Secret, unless the cluster has been woken for it. */
const renewals = (all: Stored<Secret>[]) =>
  all.flatMap((secret) => {
    const { name, annotations: current = {} } = secret.metadata;
    const [owner, due] = [clusterOf(secret), current[annotations.renewAt]];
    const isAwaited = owner && name === secretNames(owner.name).state && current[annotations.renewalRequested] !== due;
    return isAwaited && due ? [{ owner, due }] : [];
  });

/**
 * Annotates a cluster's state Secret when a certificate is due, which only wakes the reconcile that renews it. Turning
 * this service off does not stop renewal: the cluster's next reconcile still renews. An idle run reads only the cache.
 */
export const certificateService: Service = {
  name: 'certificates',
  kind: clusters,
  owns: [secrets],
  intervalMs: 5000,
  prepare: (cache) => cache.summarize(secrets, renewals),
  async run({ cache, kubernetes, log }, signal) {
    for (const { owner, due } of cache.summarize(secrets, renewals)) {
      if (Date.parse(due) > Date.now() || !cache.get(clusters, owner)) continue;
      signal.throwIfAborted();
      const [cluster, ref] = [keyOf(owner), { ...owner, name: secretNames(owner.name).state }];
      // If one namespace refuses the write, the other clusters must still be woken.
      await kubernetes.patch(secrets, ref, { metadata: { annotations: { [annotations.renewalRequested]: due } } }).then(
        () => log.info('Certificates are due for renewal or rotation.', { cluster }),
        (error: unknown) => log.warn('Cannot request the renewal of certificates.', { cluster, error }),
      );
    }
  },
};
