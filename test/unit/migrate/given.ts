import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { toMerged } from 'es-toolkit';
import { stringify } from 'yaml';
import { parseManifests } from '../../../controller/cli/manifest-file.ts';
import { migrate } from '../../../controller/cli/migrate/migrate.ts';

export const samplePath = (name) => fileURLToPath(new URL(`manifests/${name}`, import.meta.url));
export const sample = (name) => readFileSync(samplePath(name), 'utf8');

/** What is printed, read back as kubectl would read it. */
export function migrated(text) {
  const { yaml, notes, objects } = migrate([parseManifests(text, 'in.yaml')]);
  const read = parseManifests(yaml, 'out.yaml').manifests.map(
    ({ value }) => value as (typeof objects)[0] & { spec; metadata },
  );
  return { yaml, notes: notes.join('\n'), read, objects, spec: read[0].spec };
}

export function theirs({ pool = {}, apiVersion = 'opensearch.org/v1', name = 'logs', ...spec } = {}) {
  const nodePools = [{ component: 'nodes', replicas: 1, roles: ['master', 'data'], ...pool }];
  const base = { general: { serviceName: 'logs', version: '3.5.0' }, nodePools };
  return stringify({ apiVersion, kind: 'OpenSearchCluster', metadata: { name }, spec: toMerged(base, spec) });
}
