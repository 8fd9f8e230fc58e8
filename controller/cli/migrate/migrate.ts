import { sortBy } from 'es-toolkit';
import { get } from 'es-toolkit/compat';
import { isMap } from 'yaml';
import { clusters as clusterKind } from '../../../shared/api/cluster/resource.ts';
import { definitions } from '../../../shared/api/crd/files.ts';
import { API_VERSION } from '../../../shared/names.ts';
import type { Manifest, ManifestFile } from '../manifest-file.ts';
import type { Source } from './cluster-defaults.ts';
import { convert, valueOf } from './convert.ts';
import { THEIR_APIS } from './envelope.ts';
import { describe, type Finding, refuse } from './finding.ts';
import { printYaml } from './print.ts';

const MAX_REFUSALS = 20;

const isTheirs = (apiVersion: unknown) => THEIR_APIS.includes(String(apiVersion));

/** Other objects, such as Secrets, pass through unchanged. An OpenSearch kind with a wrong apiVersion is refused. */
function findingsOf(manifest: Manifest, input: string, clusters: Source[]): Finding[] {
  const { apiVersion, kind } = manifest.value;
  const missing = Object.entries({ apiVersion, kind }).filter(([, text]) => !text || typeof text !== 'string');
  if (missing.length > 0) return missing.map(([field]) => refuse([field], 'is needed in every Kubernetes object'));
  if (get(manifest.value, 'items[0].apiVersion'))
    return [refuse(['kind'], `must be List around items, not ${JSON.stringify(kind)}`)];
  const definition = definitions.find((candidate) => candidate.kind.kind === kind);
  if (isTheirs(apiVersion)) {
    const kinds = definitions.map((known) => known.kind.kind).join(', ');
    return definition ? convert(manifest, definition, input, clusters) : [refuse(['kind'], `is none of ${kinds}`)];
  }
  const nearMiss = definition ?? /opensearch\.(org|opster)/i.test(String(apiVersion));
  if (apiVersion === API_VERSION || !nearMiss) return [];
  return [refuse(['apiVersion'], `${JSON.stringify(apiVersion)} is neither ${THEIR_APIS.join(' nor ')}`)];
}

function titleOf({ origin, value }: Manifest) {
  const words: unknown[] = [origin, value.kind, get(value, 'metadata.name')];
  return words
    .filter((word) => typeof word === 'string')
    .join(' ')
    .replaceAll(/\p{Cc}/gu, ' ');
}

const report = (manifest: Manifest, findings: Finding[]) =>
  findings.length > 0 ? [titleOf(manifest), ...findings.map((finding) => `  ${describe(finding)}`)] : [];

/** Returns the converted manifests, and notes on what changed or has no effect. Throws if any manifest is refused. */
export function migrate(files: ManifestFile[]) {
  const manifests = files.flatMap((file) => file.manifests);
  const documents = files.flatMap((file) => file.documents);
  const input = JSON.stringify(manifests.map(({ value }) => value));
  const clusters: Source[] = [];
  const clustersFirst = sortBy(manifests, [({ value }) => Number(value.kind !== clusterKind.kind)]);
  const results = clustersFirst.map((manifest) => ({ manifest, findings: findingsOf(manifest, input, clusters) }));

  const refusals = results.flatMap(({ manifest, findings }) =>
    findings.filter(({ action }) => action === 'refuse').map((finding) => `${titleOf(manifest)}: ${describe(finding)}`),
  );
  if (refusals.length > 0) {
    const more = refusals.length > MAX_REFUSALS ? [`and ${refusals.length - MAX_REFUSALS} more`] : [];
    throw new Error(['nothing was migrated:', ...refusals.slice(0, MAX_REFUSALS), ...more].join('\n  '));
  }
  if (!manifests.some(({ value }) => isTheirs(value.apiVersion) || value.apiVersion === API_VERSION))
    throw new Error(`the input holds no manifest of ${THEIR_APIS.join(' or ')}`);

  // A document that still has the old apiVersion is a list of one kind, such as an OpenSearchClusterList.
  for (const { contents } of documents)
    if (isMap(contents) && isTheirs(contents.get('apiVersion'))) contents.set('apiVersion', API_VERSION);
  return {
    objects: manifests.map(valueOf),
    yaml: printYaml(documents),
    notes: results.flatMap(({ manifest, findings }) =>
      report(
        manifest,
        findings.filter(({ why }) => why),
      ),
    ),
  };
}
