import { get } from 'es-toolkit/compat';
import type * as z from 'zod';
import { clusterDefinition } from '../../../shared/api/cluster/definition.ts';
import { type ClusterSpec, clusterSpec } from '../../../shared/api/cluster/spec.ts';
import type { Definition } from '../../../shared/api/definition.ts';
import { objectKinds } from '../../../shared/api/objects/kinds.ts';
import { user } from '../../../shared/api/objects/security.ts';
import { inexactValues } from '../../../shared/exact-values.ts';
import { conflictsIn } from '../../workloads/render/conflicts.ts';
import type { Manifest } from '../manifest-file.ts';
import { checkSchema, schemaOf } from './check-schema.ts';
import { clusterContainers } from './cluster-containers.ts';
import { clusterDefaults, type Source } from './cluster-defaults.ts';
import { clusterNotes, clusterRefusals } from './cluster-notes.ts';
import { clusterRepairs } from './cluster-repairs.ts';
import { clusterSecurity } from './cluster-security.ts';
import { envelope, OLDER_API } from './envelope.ts';
import { type Finding, note, type Path, refuse, set } from './finding.ts';
import { mayShareNamespace } from './input-secrets.ts';
import { userMappings, type UserSpec } from './role-mappings.ts';
import { edit } from './tree.ts';

export const valueOf = ({ node, document }: Manifest) =>
  node.toJS(document, { maxAliasCount: -1 }) as Manifest['value'];

function refusalOf({ path, message }: z.core.$ZodIssue, spec: unknown): Finding {
  const found: unknown = path.length > 0 ? get(spec, path) : spec;
  const at = ['spec', ...(path as Path)];
  if (found === undefined || found === null) return refuse(at, message.includes('received') ? 'is needed' : message);
  if (typeof found === 'object') return refuse(at, message);
  const hint = typeof found === 'string' && /^(\d+|true|false)$/.test(found) ? '. Write it without quotes.' : '';
  return refuse(at, `${JSON.stringify(found)} cannot be used. ${message}${hint}`);
}

/** Adopts an object only if an exported status shows that the other operator created it in OpenSearch. */
const adoption = ({ value }: Manifest) =>
  get(value, 'status.state') === 'CREATED'
    ? [set(['spec', 'adoptExisting'], true, 'its status shows that the other operator made this object in OpenSearch')]
    : [];

/** The operator would report these as `InvalidSpec`, and start no node. */
function conflicts(manifest: Manifest, name: string) {
  const { data: spec } = clusterSpec.safeParse(valueOf(manifest).spec);
  const issues = spec ? conflictsIn({ name, namespace: 'default', uid: '', generation: 0, spec }) : [];
  return issues.map(({ path, message }) => refuse(['spec', ...path], message));
}

/** The one cluster of the input that a user can belong to. */
function clusterOf({ value }: Manifest, clusters: Source[]) {
  const [first, second] = clusters.filter(
    ({ name, namespace }) =>
      name === get(value, 'spec.opensearchCluster.name') &&
      mayShareNamespace(namespace, get(value, 'metadata.namespace')),
  );
  return second ? undefined : first;
}

/**
 * Converts one of the other operator's manifests in place. After a refusal, the manifest is only partly converted.
 * It adds a cluster to `clusters`, where the users that are converted later find it.
 */
export function convert(manifest: Manifest, definition: Definition, input: string, clusters: Source[]): Finding[] {
  const { value } = manifest;
  const findings: Finding[] = [];
  const take = (more: Finding[]) => {
    findings.push(...more);
    if (edit(manifest, more))
      findings.push(note(['spec'], 'aliases are written out, because a shared part had to change'));
  };
  const refused = () => findings.some(({ action }) => action === 'refuse');

  take([...envelope(manifest), ...checkSchema(manifest, schemaOf(definition), value.spec, ['spec'])]);
  take(definition === clusterDefinition ? clusterRepairs(manifest) : adoption(manifest));
  const spec = valueOf(manifest).spec;
  const { data, error } = definition.spec.safeParse(spec);
  take(error?.issues.map((issue) => refusalOf(issue, spec)) ?? []);
  if (refused()) return findings;
  const rendered = objectKinds.find((kind) => kind === definition)?.render(spec);
  const issues = rendered?.error?.issues ?? inexactValues(spec);
  take(issues.map(({ path, message }) => refuse(['spec', ...(path as Path)], message)));
  take(rendered?.data?.ignored?.map((path) => note(path.split('.'), 'has no effect')) ?? []);
  if (definition === user) take(userMappings(data as UserSpec, clusterOf(manifest, clusters)));
  if (refused() || definition !== clusterDefinition) return findings;

  const name = String(get(value, 'metadata.name'));
  const namespace: unknown = get(value, 'metadata.namespace');
  const source = { name, namespace, spec: data as ClusterSpec, older: value.apiVersion === OLDER_API, input };
  clusters.push(source);
  take(clusterRefusals(source));
  if (!refused())
    take([clusterDefaults, clusterSecurity, clusterContainers, clusterNotes].flatMap((part) => part(source)));
  if (!refused()) take(conflicts(manifest, name));
  return findings;
}
