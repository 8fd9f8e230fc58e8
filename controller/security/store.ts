import { isEqual, isUndefined, mapValues, omitBy } from 'es-toolkit';
import { type Cluster, clusters, volumeOwners } from '../../shared/api/cluster/resource.ts';
import { ApiError, type Stored } from '../../shared/kubernetes/api.ts';
import { type Secret, secrets } from '../../shared/kubernetes/kinds.ts';
import { clusterLabels, labels, OPERATOR } from '../../shared/names.ts';
import type { ReconcileContext } from '../runtime/context.ts';

export type Found = Stored<Secret> | undefined;

export interface SecretContent {
  name: string;
  /** Absent to leave the data as it is. */
  files?: Record<string, string>;
  /** One that is `undefined` is removed. */
  annotations?: Record<string, string | undefined>;
  /** Only a new Secret gets it, because Kubernetes lets no type change. */
  type?: string;
}

const defined = (entries: SecretContent['annotations'] = {}) => omitBy(entries, isUndefined) as Record<string, string>;

export type Store = ReturnType<typeof openStore>;

/**
 * Reads and writes a cluster's Secrets, by create or compare-and-swap. It avoids `ensure`, which would put a digest of
 * their content into an annotation, and could overwrite a state that is newer than the one that was read.
 */
export function openStore(context: ReconcileContext, cluster: Cluster) {
  const { cache, kubernetes } = context;
  const { namespace } = cluster;

  const find = async (name: string): Promise<Found> =>
    cache.get(secrets, { namespace, name }) ?? context.follow(secrets, { namespace, name });

  const isOurs = (given: Record<string, string> = {}) =>
    given[labels.managedBy] === OPERATOR && given[labels.cluster] === cluster.name;
  const isForeign = (secret: Found) => !!secret && !isOurs(secret.metadata.labels);

  const encode = ({ files }: SecretContent) =>
    files && mapValues(files, (text) => Buffer.from(text).toString('base64'));

  function updated(live: Stored<Secret>, content: SecretContent): Stored<Secret> {
    const otherOwners = live.metadata.ownerReferences?.filter(({ kind }) => kind !== clusters.kind) ?? [];
    const ownerReferences = [...otherOwners, ...volumeOwners(cluster)];
    const annotations = defined({ ...live.metadata.annotations, ...content.annotations });
    const metadata = { ...live.metadata, ownerReferences, annotations };
    return { ...live, metadata, data: encode(content) ?? live.data };
  }

  const comparedFields = ({ data, metadata }: Stored<Secret>) => [
    data,
    metadata.annotations ?? {},
    (metadata.ownerReferences ?? []).map(({ uid }) => uid).sort(),
  ];

  const differs = (live: Found, content: SecretContent) =>
    !live || !isEqual(comparedFields(live), comparedFields(updated(live, content)));

  /** Fails with a conflict unless `live` is still what the API server has. */
  async function write(live: Found, content: SecretContent) {
    if (live) return differs(live, content) ? kubernetes.replace(secrets, updated(live, content)) : live;
    const { name, type } = content;
    const annotations = content.annotations && defined(content.annotations);
    const ours = { labels: clusterLabels(cluster.name), ownerReferences: volumeOwners(cluster) };
    return kubernetes.create(secrets, {
      metadata: { name, namespace, annotations, ...ours },
      type,
      data: encode(content),
    });
  }

  /** Writes the copies of `source` in order, and skips Secrets that the operator does not own. */
  async function copy(source: Stored<Secret>, contents: SecretContent[]) {
    const targets = await Promise.all(contents.map(async (content) => ({ content, live: await find(content.name) })));
    const outdated = targets.filter(({ live, content }) => !isForeign(live) && differs(live, content));
    if (outdated.length === 0) return;
    // The source is checked after the copies were read, so a newer copy fails either this check or the write.
    const latest = await kubernetes.get(secrets, source.metadata);
    if (latest?.metadata.resourceVersion !== source.metadata.resourceVersion) {
      throw new ApiError(409, `Secret "${source.metadata.name}" has changed since it was read.`);
    }
    for (const { live, content } of outdated) await write(live, content);
  }

  return { find, isForeign, write, copy };
}
