/** A thousand declared objects, against a script that sends one request for each to OpenSearch, in turn. */
import { range } from 'es-toolkit';
import { API_VERSION } from '../../../shared/names.ts';
import { isReady } from '../../harness/cluster-waits.ts';
import { roles, templates } from '../../harness/fleet/past.ts';
import { kubectl } from '../../harness/kubernetes.ts';
import { NAME, when, type Site } from './site.ts';

export const OBJECTS = 1000;

const names = range(OBJECTS / 2).map((number) => `team-${number}`);

export async function applyObjects({ namespace }: Site) {
  const declared = ({ kind }, name: string, spec: object) => ({
    apiVersion: API_VERSION,
    kind,
    metadata: { name },
    spec: { opensearchCluster: { name: NAME }, ...spec },
  });
  const items = names.flatMap((name) => [
    declared(roles, name, { indexPermissions: [{ indexPatterns: [`${name}-*`], allowedActions: ['read'] }] }),
    declared(templates, name, { indexPatterns: [`${name}-*`], template: { settings: { number_of_shards: 2 } } }),
  ]);
  const input = { apiVersion: 'v1', kind: 'List', items };
  const allReady = (all) =>
    all.filter((one) => one.metadata.name.startsWith('team-') && isReady(one)).length === names.length;
  await kubectl(['apply', '--server-side', '-n', namespace, '-f', '-'], { input, timeoutMs: 300_000 });
  for (const kind of [roles, templates]) await when(kind, { namespace }, allReady);
}

export async function putObjects({ call }: Site) {
  for (const name of names) {
    const index_patterns = [`${name}-*`];
    await call('PUT', `/_plugins/_security/api/roles/${name}`, {
      index_permissions: [{ index_patterns, allowed_actions: ['read'] }],
    });
    await call('PUT', `/_index_template/${name}`, { index_patterns, template: { settings: { number_of_shards: 2 } } });
  }
}

export async function checkObjects({ call }: Site) {
  const stored = Object.keys(await call('GET', '/_plugins/_security/api/roles'));
  const { index_templates } = await call('GET', '/_index_template/team-*');
  const count = stored.filter((name) => names.includes(name)).length + index_templates.length;
  if (count !== OBJECTS) throw new Error(`OpenSearch has ${count} of the ${OBJECTS} objects.`);
}
