import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import { hasStatus } from '../../../shared/kubernetes/api.ts';
import { pods } from '../../../shared/kubernetes/kinds.ts';
import { messageOf } from '../../../shared/logging.ts';
import { labels } from '../../../shared/names.ts';
import { isRefusal } from '../../../shared/reconcile/errors.ts';
import type { Context } from '../../runtime/context.ts';
import { ofPools } from '../../runtime/metadata.ts';
import { hasRevisionInfo } from '../read/revision-info.ts';
import { SAFE_TO_EVICT, scratchAnnotation } from '../render/volumes.ts';
import { storedRevisions } from './revisions.ts';

/** By UID, the version of each pod that a policy keeps from being annotated. Its successor has the annotation from the start. */
const refused = new Map<string | undefined, string | undefined>();

/** Names the scratch volumes on each pod whose template did not, so that no node has to restart for that. */
export async function annotateScratchVolumes(context: Context, cluster: Cluster) {
  for (const pod of ofPools(context, pods, cluster)) {
    const { metadata } = pod;
    if (metadata.annotations?.[SAFE_TO_EVICT] !== undefined || metadata.deletionTimestamp) continue;
    if (refused.has(metadata.uid) && refused.get(metadata.uid) === metadata.resourceVersion) continue;
    const revision = storedRevisions(context, cluster).find(({ id }) => id === metadata.labels?.[labels.revision]);
    if (!revision || !hasRevisionInfo(pod)) continue;
    const annotations = scratchAnnotation(revision.template.spec?.volumes ?? []);
    await context.kubernetes.patch(pods, metadata, { metadata: { uid: metadata.uid, annotations } }).catch((error) => {
      if (!isRefusal(error) && !hasStatus(error, 404)) throw error;
      refused.set(metadata.uid, metadata.resourceVersion);
      context.log.warn(`Cannot annotate pod ${metadata.name} with ${SAFE_TO_EVICT}: ${messageOf(error)}`);
    });
  }
}
