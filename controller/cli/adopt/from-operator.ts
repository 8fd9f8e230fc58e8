/** The manifests for a cluster of the opensearch.org operator are what `migrate` makes of its live resources. */
import { attempt, pick, uniqBy } from 'es-toolkit';
import { get } from 'es-toolkit/compat';
import { objectKinds } from '../../../shared/api/objects/kinds.ts';
import type { Stored } from '../../../shared/kubernetes/api.ts';
import type { Secret } from '../../../shared/kubernetes/kinds.ts';
import { messageOf } from '../../../shared/logging.ts';
import type { Source } from '../../adoption/source.ts';
import type { Found, TheirResource } from '../../adoption/their-kinds.ts';
import { parseManifests } from '../manifest-file.ts';
import { migrate } from '../migrate/migrate.ts';
import type { Draft, Ours } from './draft.ts';

/** Its labels and annotations are left behind, or a GitOps tool would take the new resource for one to prune. */
const exported = ({ kind, object }: Found<TheirResource>) => ({
  ...pick(kind, ['apiVersion', 'kind']),
  metadata: pick(object.metadata, ['name', 'namespace']),
  ...pick(object, ['spec', 'status']),
});

/** What `migrate` writes depends on these. They are not among the manifests of the draft. */
function namedSecrets({ resources }: Source, secrets: Stored<Secret>[]) {
  const names = ['securityConfigSecret', 'adminCredentialsSecret'].map((field): unknown =>
    get(resources[0]?.object, ['spec', 'security', 'config', field, 'name']),
  );
  return secrets
    .filter(({ metadata }) => names.includes(metadata.name))
    .map(({ metadata, data }) => ({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: pick(metadata, ['name', 'namespace']),
      data,
    }));
}

/** New pods keep the old labels, because NetworkPolicies, Services and monitors may select by them. */
function withPodLabels({ spec, ...cluster }: Ours, { pools }: Source): Ours {
  const nodePools = (spec.nodePools as { component: string; labels?: object }[]).map((pool) => {
    const { metadata } = pools.find(({ name }) => name === pool.component)?.set.spec?.template ?? {};
    return { ...pool, labels: { ...metadata?.labels, ...pool.labels } };
  });
  return { ...cluster, spec: { ...spec, nodePools } };
}

/** `objects` are its users, roles, templates and policies. Of twins in both API groups, the newer one comes first. */
export function draftFromOperator(source: Source, objects: Found<TheirResource>[], secrets: Stored<Secret>[]): Draft {
  const nothing = { objects: [], secrets: [], notes: [] };
  if (source.resources.length === 0)
    return {
      ...nothing,
      obstacles: ['The old OpenSearchCluster no longer exists. Convert its manifest with migrate, and add spec.adopt.'],
    };
  const all = [...source.resources, ...objects.filter(({ object }) => !object.metadata.deletionTimestamp)];
  const items = uniqBy(all, ({ kind, object }) => `${kind.kind}/${object.metadata.name}`).map(exported);
  const [error, migrated] = attempt(() =>
    migrate([...items, ...namedSecrets(source, secrets)].map((item) => parseManifests(JSON.stringify(item), ''))),
  );
  const withoutOrigin = (line: string) => line.replace(/^( *):1 /, '$1');
  if (!migrated)
    return {
      ...nothing,
      obstacles: messageOf(error)
        .split('\n')
        .slice(1)
        .map((line) => withoutOrigin(line).trim()),
    };
  const [cluster, ...rest] = migrated.objects as unknown as Ours[];
  return {
    cluster: cluster && withPodLabels(cluster, source),
    objects: rest.flatMap((manifest) =>
      objectKinds.filter(({ kind }) => kind.kind === manifest.kind).map(({ kind }) => ({ kind, manifest })),
    ),
    secrets: [],
    notes: migrated.notes.map(withoutOrigin),
    obstacles: [],
  };
}
