/** A controller's context in which writes stay in memory and no Secret's data is fetched. */
import { toMerged } from 'es-toolkit';
import { clusters } from '../../../shared/api/cluster/resource.ts';
import { hasStatus } from '../../../shared/kubernetes/api.ts';
import type { Kind, Kubernetes, Manifest, Ref, Resource, Stored } from '../../../shared/kubernetes/api.ts';
import { claims, configMaps, jobs, pods, secrets, statefulSets } from '../../../shared/kubernetes/kinds.ts';
import { createLog } from '../../../shared/logging.ts';
import { labels } from '../../../shared/names.ts';
import { loadConfig } from '../../runtime/config.ts';
import type { Cache, ReconcileContext } from '../../runtime/context.ts';
import { createEnsure } from '../../runtime/ensure.ts';
import { type ClusterResource, listReferring, ownedBy, type Session } from '../session.ts';
import { asStored, namedIn } from './applied.ts';
import { peekSecret, type Surroundings } from './followed.ts';

interface PreviewInputs extends Surroundings {
  /** The kinds whose resources name a cluster and bear on its plan. */
  attached: Kind<Resource>[];
}

export async function dryContext(session: Session, resource: ClusterResource, inputs: PreviewInputs) {
  const held = new Map<string, Map<string, Stored<Resource>>>();
  const objectsOf = <T extends Resource>({ kind }: Kind<T>) =>
    (held.get(kind) ?? held.set(kind, new Map()).get(kind)) as Map<string, Stored<T>>;
  function keep<T extends Resource>(kind: Kind<T>, object: Manifest<T>) {
    objectsOf(kind).set(object.metadata.name, object as Stored<T>);
    return Promise.resolve(object as Stored<T>);
  }
  const keepAll = (kind: Kind<Resource>) => (all: Stored<Resource>[]) => Promise.all(all.map((one) => keep(kind, one)));

  const owned: Kind<Resource>[] = [statefulSets, pods, claims, configMaps, jobs];
  await Promise.all([
    keep(clusters, resource),
    ...owned.map((kind) => ownedBy(session, kind, resource).then(keepAll(kind))),
    ...inputs.attached.map((kind) =>
      listReferring(session, kind, resource).then(keepAll(kind), (error: unknown) => {
        if (!hasStatus(error, 403, 404)) throw error;
        if (error.status === 403) inputs.unknown(`What any ${kind.kind} asks for: you may not list them.`);
      }),
    ),
  ]);

  const isOurs = ({ metadata }: Stored<Resource>) => metadata.labels?.[labels.cluster] === resource.metadata.name;
  const cache: Cache = {
    has: () => true,
    get: (kind, { name }) => objectsOf(kind).get(name),
    list: (kind) => [...objectsOf(kind).values()],
    summarize: (kind, summary) => summary(cache.list(kind)),
    ofCluster: (kind) => cache.list(kind).filter((object) => inputs.attached.includes(kind) || isOurs(object)),
  };
  const kubernetes: Kubernetes = {
    get: async <T extends Resource>(kind: Kind<T>, ref: Ref) =>
      kind.kind === secrets.kind
        ? ((await peekSecret(session, ref, resource.metadata.name, inputs)) as Stored<T> | undefined)
        : session.kubernetes.get(kind, ref).catch((error: unknown) => {
            if (!hasStatus(error, 403) || owned.includes(kind)) throw error;
            inputs.unknown(`Whether ${kind.kind} "${ref.name}" exists: you may not read it. It is taken to be absent.`);
            return undefined;
          }),
    list: async (kind, ...scope) => (kind.kind === secrets.kind ? [] : session.kubernetes.list(kind, ...scope)),
    serves: (kind) => session.kubernetes.serves(kind),
    dryRun: (kind, object) =>
      session.kubernetes.dryRun(kind, object).catch((error: unknown) => {
        if (!hasStatus(error, 403) || !/cannot (patch|create) resource/.test(error.message)) throw error;
        const made = kind.kind === claims.kind ? 'claims' : 'pods';
        inputs.unknown(`Whether Kubernetes accepts the new ${made}: you may not dry-run a ${kind.kind}.`);
      }),
    create: keep,
    apply: keep,
    replace: keep,
    replaceStatus: keep,
    async patch<T extends Resource>(kind: Kind<T>, ref: Ref, patch: object) {
      const before = objectsOf(kind).get(ref.name) ?? (await kubernetes.get(kind, ref)) ?? {};
      return keep(kind, toMerged(before, patch) as Manifest<T>);
    },
    delete: () => Promise.resolve(),
  };
  async function follow<T extends Resource>(kind: Kind<T>, ref: Ref) {
    const given = namedIn(inputs.beside, kind.kind, ref.name);
    if (given) return asStored(given) as object as Stored<T>;
    return inputs.pruned?.includes(`${kind.kind}/${ref.name}`) ? undefined : kubernetes.get(kind, ref);
  }
  const ensure = createEnsure(kubernetes, { peek: (kind, ref) => objectsOf(kind).get(ref.name) });
  const log = createLog({ level: 'error', stream: process.stderr });
  return { config: loadConfig({}), log, kubernetes, cache, ensure, follow } satisfies ReconcileContext;
}
