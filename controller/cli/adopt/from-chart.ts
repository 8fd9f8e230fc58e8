/** The manifest for a cluster of the Helm chart is read from its StatefulSets, whatever has rendered them. */
import { compact, isEqual, isPlainObject, mapValues, omitBy, sortBy, uniqWith } from 'es-toolkit';
import { clusters } from '../../../shared/api/cluster/resource.ts';
import type { Ref, Stored } from '../../../shared/kubernetes/api.ts';
import { type Secret, services } from '../../../shared/kubernetes/kinds.ts';
import { listed } from '../../../shared/reason.ts';
import { versionOf } from '../../adoption/obstacles.ts';
import { ofKind, type Source } from '../../adoption/source.ts';
import { chartSecurity } from './chart-certificates.ts';
import { chartFindings, chartGeneral, chartPool } from './chart-pool.ts';
import type { Draft } from './draft.ts';

const isEmpty = (value: unknown) => value === undefined || isEqual(value, []) || isEqual(value, {});

/** Only an object's own fields are dropped, because `emptyDir: {}` and `roles: []` say something. */
const tidy = (fields: object) =>
  omitBy(fields as Record<string, unknown>, (value, key) => key !== 'roles' && isEmpty(value));

/** Clients most likely use the coordinating nodes' Service, and otherwise that of the data nodes. */
function clientService({ pools, dependents }: Source) {
  const rank = (roles: string[]) => (roles.includes('data') ? 1 : roles.includes('cluster_manager') ? 2 : 0);
  const withAddress = ofKind(dependents, services).filter(({ spec }) => spec?.clusterIP !== 'None');
  return sortBy(pools, [({ roles }) => rank(roles)]).flatMap(({ set }) =>
    withAddress.filter(({ spec }) => isEqual(spec?.selector, set.spec?.selector.matchLabels)),
  )[0]?.metadata.name;
}

/** The official image is left out, so that it follows the version. */
function imageFields(image: unknown, version: string | undefined) {
  const [, repository] = new RegExp(`^(.+)/opensearch:${version?.replaceAll('.', '\\.')}$`).exec(String(image)) ?? [];
  if (!repository) return { image };
  return {
    image: undefined,
    defaultRepo: /^(docker\.io\/)?opensearchproject$/.test(repository) ? undefined : repository,
  };
}

/** Every pool gets the volumes, plugins and keystore of all. The other fields must be the same for all. */
function generalOf({ pools }: Source) {
  const all = pools.map((pool) => chartGeneral(pool) as Record<string, unknown>);
  const values = mapValues(Object.assign({}, ...all) as Record<string, unknown>, (_value, field) =>
    uniqWith(
      all.map((one) => one[field]),
      isEqual,
    ),
  );
  const isList = (given: unknown[]) => given.some(Array.isArray);
  return {
    general: mapValues(values, (given) => (isList(given) ? uniqWith(compact(given).flat(), isEqual) : given[0])),
    different: Object.keys(omitBy(values, (given) => isList(given) || given.length === 1)),
  };
}

export function draftFromChart(ref: Required<Ref>, source: Source, secrets: Stored<Secret>[]): Draft {
  const { pools } = source;
  const [version] = compact(
    pools.map((pool) => versionOf(source, pool) ?? pool.set.metadata.labels?.['app.kubernetes.io/version']),
  );
  const { general, different } = generalOf(source);
  const { security, ...ofSecurity } = chartSecurity(ref, pools, secrets);
  const findings = [ofSecurity, ...pools.map(chartFindings)];
  const spec = {
    general: tidy({ version, serviceName: clientService(source), ...general, ...imageFields(general.image, version) }),
    security,
    nodePools: pools.map((pool) => tidy(chartPool(pool))),
  };
  const plain: unknown = JSON.parse(JSON.stringify(spec));
  return {
    cluster: isPlainObject(plain)
      ? { apiVersion: clusters.apiVersion, kind: clusters.kind, metadata: ref, spec: plain }
      : undefined,
    objects: [],
    secrets: ofSecurity.secrets,
    notes: findings.flatMap(({ notes }) => notes),
    obstacles: compact([
      different.length > 0 &&
        `The releases differ in ${listed(different)}, which all pools share here. Make them the same first.`,
      ...findings.flatMap(({ obstacles }) => obstacles),
    ]),
  };
}
