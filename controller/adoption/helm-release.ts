/**
 * `helm uninstall` deletes whatever the latest revision of a release lists, whoever has it now. So an adoption adds a
 * revision that no longer lists the cluster's objects. The earlier revisions stay as they are.
 */
import { gunzipSync, gzipSync } from 'node:zlib';
import { attempt, compact } from 'es-toolkit';
import { parse } from 'yaml';
import * as z from 'zod';
import type { Manifest, Stored } from '../../shared/kubernetes/api.ts';
import type { Secret, StatefulSet } from '../../shared/kubernetes/kinds.ts';
import { OPERATOR } from '../../shared/names.ts';
import type { Release } from './source.ts';

const stored = z.looseObject({ name: z.string(), version: z.int(), manifest: z.string(), info: z.looseObject({}) });

/** Helm encodes the release once itself, and Kubernetes encodes that again. */
function decode({ data }: Secret) {
  const compressed = Buffer.from(Buffer.from(data?.release ?? '', 'base64').toString(), 'base64');
  return stored.parse(JSON.parse(gunzipSync(compressed).toString()));
}

const encode = (release: object) =>
  Buffer.from(gzipSync(JSON.stringify(release)).toString('base64')).toString('base64');

export const releaseObstacles = (releases: Release[]) =>
  compact(
    releases.map(({ name, secret }) => {
      if (!secret || attempt(() => decode(secret))[0])
        return `Helm release ${name} is not stored in a Secret of this namespace, so its uninstall could still delete the nodes. Delete its record without uninstalling it, and remove the annotation meta.helm.sh/release-name from its StatefulSet.`;
      const status = secret.metadata.labels?.status;
      return status !== 'deployed' && `Helm release ${name} is ${status}. Finish that change, or roll it back.`;
    }),
  );

const identity = z.object({ kind: z.string(), metadata: z.object({ name: z.string() }) });

function nameOf(document: string) {
  const { data } = identity.safeParse(attempt((): unknown => parse(document, { uniqueKeys: false }))[1]);
  return data && `${data.kind}/${data.metadata.name}`;
}

const chartOf = (document: string) => /^# Source: (.*)\/templates\//m.exec(document)?.[1];

function referencesOf({ spec }: StatefulSet) {
  const { volumes = [], containers = [], initContainers = [], serviceAccountName } = spec?.template.spec ?? {};
  const variables = [...containers, ...initContainers].flatMap(({ env = [], envFrom = [] }) => [...env, ...envFrom]);
  return [volumes, variables, serviceAccountName, spec?.template.spec?.imagePullSecrets];
}

/** In a release that holds more than OpenSearch, the rest stays Helm's, apart from what the pods or `spec` name. */
export function nextRevision(latest: Stored<Secret>, sets: StatefulSet[], spec: object): Manifest<Secret> {
  const release = decode(latest);
  const documents = release.manifest.split(/^(?=---$)/m);
  const isSet = (document: string) => sets.some(({ metadata }) => nameOf(document) === `StatefulSet/${metadata?.name}`);
  const charts = documents.filter(isSet).map(chartOf);
  const references = JSON.stringify([sets.map(referencesOf), spec]);
  const isNamed = (name = '') =>
    /^(Secret|ConfigMap|PersistentVolumeClaim|ServiceAccount)\//.test(name) &&
    references.includes(JSON.stringify(name.split('/')[1]));
  const kept = documents.filter((document) => !charts.includes(chartOf(document)) && !isNamed(nameOf(document)));
  const version = release.version + 1;
  const info = { ...release.info, description: `Handed over to ${OPERATOR}` };
  const { namespace, labels } = latest.metadata;
  return {
    type: latest.type,
    metadata: { name: nextRevisionName(latest.metadata.name), namespace, labels: { ...labels, version: `${version}` } },
    data: { release: encode({ ...release, version, info, manifest: kept.join('') }) },
  };
}

export const nextRevisionName = (secretName: string) => secretName.replace(/\d+$/, (last) => `${Number(last) + 1}`);

export const isHandOver = (secret: Secret) =>
  attempt(() => decode(secret))[1]?.info.description === `Handed over to ${OPERATOR}`;
