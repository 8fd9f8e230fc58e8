/** What an adoption must remember to finish or to be undone. It is a Secret, because a pod template may hold a password. */
import { omit, pick } from 'es-toolkit';
import * as z from 'zod';
import { adoptionStage } from '../../shared/api/cluster/adoption.ts';
import { type Cluster, volumeOwners } from '../../shared/api/cluster/resource.ts';
import { AWARENESS, splitNames } from '../../shared/contracts/cluster-state.ts';
import type { Resource, Stored } from '../../shared/kubernetes/api.ts';
import { budgets, secrets, services, type StatefulSet } from '../../shared/kubernetes/kinds.ts';
import { adoptionName } from '../../shared/names.ts';
import type { Context } from '../runtime/context.ts';
import { hasDeletedOwner, ownedMetadata, type Owner } from '../runtime/metadata.ts';
import type { Source } from './source.ts';
import { type Found, releasedStatus, type TheirResource } from './their-kinds.ts';
import { oldTls, oldTlsOf } from './trust.ts';

const KEY = 'adoption.json';

/** A Secret holds 1 MiB. */
export const MAX_RECORD_BYTES = 1_000_000;

const asFound = <T>() => z.custom<T>((value) => typeof value === 'object');

const savedPool = z.object({
  name: z.string(),
  roles: z.array(z.string()),
  awareness: z.array(z.string()),
  set: asFound<Stored<StatefulSet>>(),
  /** The `controller-revision-hash` of its pods. */
  podRevision: z.string().optional(),
});
export type SavedPool = z.infer<typeof savedPool>;

/** The cluster as it was before the first change. */
const original = z.object({
  version: z.string(),
  tls: oldTls.optional(),
  pools: z.array(savedPool),
  /** The old cluster resources, and those of its objects, each with the fields of its status that we change. */
  resources: z.array(asFound<Found<TheirResource>>()),
  /** Services and budgets are whole. Of the rest there is only the name and the owners. */
  dependents: z.array(asFound<Found>()),
  /** The names of the Secrets with the Helm releases' latest revisions. */
  releases: z.array(z.string()),
});
export type Original = z.infer<typeof original>;

const record = z.object({
  stage: adoptionStage,
  /** When the old operator's finalizers were last removed, to see whether it puts them back. */
  probedAt: z.number().optional(),
  /** It has put them back before. */
  answered: z.boolean().optional(),
  original: original.optional(),
});
export type AdoptionRecord = z.infer<typeof record>;

const identityOf = ({ metadata }: Stored<Resource>) => ({
  metadata: pick(metadata, ['name', 'namespace', 'uid', 'resourceVersion', 'creationTimestamp', 'ownerReferences']),
});

export const originalOf = ({ spec }: Cluster, source: Source, objects: Found<TheirResource>[]): Original => ({
  version: spec.general.version,
  tls: oldTlsOf(source.pools),
  pools: source.pools.map(({ name = '', roles, settings, set }) => ({
    name,
    roles,
    awareness: splitNames(settings[AWARENESS]?.toString()),
    set: omit(set, ['status']),
    podRevision: set.status?.updateRevision,
  })),
  resources: [...source.resources, ...objects].map(({ kind, object }) => ({
    kind,
    object: { ...identityOf(object), status: pick(object.status ?? {}, Object.keys(releasedStatus(kind))) },
  })),
  dependents: source.dependents.map(({ kind, object }) => ({
    kind,
    object: kind === services || kind === budgets ? object : identityOf(object),
  })),
  releases: source.releases.flatMap(({ secret }) => secret?.metadata.name ?? []),
});

const secretOf = ({ cache }: Pick<Context, 'cache'>, { name, namespace }: Owner) =>
  cache.get(secrets, { name: adoptionName(name), namespace });

const parse = (text: string) => record.parse(JSON.parse(Buffer.from(text, 'base64').toString()));

/** A record that is being deleted with an earlier resource of this name says nothing about this one. */
export function readRecord(context: Pick<Context, 'cache'>, cluster: Owner) {
  const secret = secretOf(context, cluster);
  const text = secret && !hasDeletedOwner(secret, cluster) ? secret.data?.[KEY] : undefined;
  return text === undefined ? undefined : parse(text);
}

/** Reads the record, and gives the writes that fail if anybody has written it since. */
export function openRecord(context: Context, cluster: Cluster) {
  const { kubernetes } = context;
  let secret = secretOf(context, cluster);
  return {
    record: readRecord(context, cluster),
    async save(next: AdoptionRecord) {
      const data = { [KEY]: Buffer.from(JSON.stringify(next)).toString('base64') };
      const owned = ownedMetadata(cluster, adoptionName(cluster.name));
      // With the original it lasts as long as the volumes, so that a resource that comes back to them goes on.
      const metadata = { ...owned, ...(next.original && { ownerReferences: volumeOwners(cluster) }) };
      secret = await (secret
        ? kubernetes.replace(secrets, { ...secret, metadata: { ...secret.metadata, ...metadata }, data })
        : kubernetes.create(secrets, { metadata, data }));
    },
    /** The cache may be behind, so this comes before any step that a later stage would have to take back. */
    async confirm() {
      if (secret) secret = await kubernetes.replace(secrets, secret);
    },
    remove: async () => secret && kubernetes.delete(secrets, secret.metadata, pick(secret.metadata, ['uid'])),
  };
}
export type OpenRecord = ReturnType<typeof openRecord>;
