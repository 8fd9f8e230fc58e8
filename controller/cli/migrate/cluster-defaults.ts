/** The other operator's defaults, written out where ours differ. */
import { major } from 'semver';
import { securityEnabled } from '../../../shared/api/cluster/security-spec.ts';
import type { ClusterSpec, PoolSpec } from '../../../shared/api/cluster/spec.ts';
import { type Finding, note, type Path, set } from './finding.ts';

export interface Source {
  name: string;
  namespace?: unknown;
  spec: ClusterSpec;
  /** The manifest is of the older API group, `opensearch.opster.io`. */
  older: boolean;
  /** Everything that was given to the command, as JSON. */
  input: string;
}

const SECURITY = ['spec', 'security'];

/** Why the other operator ran without security a cluster whose manifest does not say so. */
function whyUnsecured({ spec: { security, nodePools }, older }: Source) {
  if (security.enabled) return undefined;
  const disables = ({ env }: PoolSpec) =>
    env?.some(({ name, value }) => name === 'DISABLE_SECURITY_PLUGIN' && value === 'true');
  if (nodePools.every(disables)) return 'every pool sets DISABLE_SECURITY_PLUGIN';
  return security.tls?.http || older ? undefined : 'there is no security.tls.http';
}

export const wasSecured = (source: Source) => securityEnabled(source.spec.security) && !whyUnsecured(source);

function securitySwitch(source: Source): Finding[] {
  const { security } = source.spec;
  if (!securityEnabled(security) || security.enabled) return [];
  const cause = whyUnsecured(source);
  if (cause) {
    const why = `${cause}, so the cluster ran with no TLS and no passwords. Remove this line to secure it`;
    return [set([...SECURITY, 'enabled'], false, why)];
  }
  if (security.tls?.http) return [];
  const why =
    "stays on, with generated certificates in place of the image's demo ones, which release 2 of the other operator " +
    'used. If this cluster ran without security, as it does under release 3, set security.enabled to false';
  return [note(SECURITY, why)];
}

function hotReload({ spec: { general, security } }: Source): Finding[] {
  const { http, transport } = security.tls ?? {};
  const chosen = http?.enableHotReload ?? transport?.enableHotReload;
  if (!http || !securityEnabled(security) || chosen !== undefined || major(general.version) >= 3) return [];
  const why = 'nodes loaded certificates only when they started. Remove this line to renew without restarts';
  return [set([...SECURITY, 'tls', 'http', 'enableHotReload'], false, why)];
}

function firstTenant(source: Source): Finding[] {
  const { dashboards } = source.spec;
  const settings = dashboards?.additionalConfig ?? {};
  const preferred = 'opensearch_security.multitenancy.tenants.preferred';
  const hasNoTenants = String(settings['opensearch_security.multitenancy.enabled']) === 'false';
  if (!dashboards?.enable || !wasSecured(source) || hasNoTenants || preferred in settings) return [];
  const why =
    'users started in the global tenant, which holds their saved objects. Without this line they start in a private one';
  return [set(['spec', 'dashboards', 'additionalConfig', preferred], '[Global, Private]', why)];
}

function heap({ jvm, resources }: PoolSpec, at: Path): Finding[] {
  if (resources?.requests?.memory || !resources?.limits?.memory || /-Xm[sx]/.test(jvm ?? '')) return [];
  const why = 'that was the heap without a memory request; here it would be half the limit';
  return [set([...at, 'jvm'], `${jvm ?? ''} -Xms512M -Xmx512M`.trim(), why)];
}

const THEIR_PROBES = {
  startup: { periodSeconds: 20, failureThreshold: 10 },
  liveness: { periodSeconds: 20, failureThreshold: 10 },
  readiness: { periodSeconds: 30, failureThreshold: 5 },
};

/** A probe's time limit is period times threshold, so if the user set only one, the other keeps its old default. */
const probeTimings = ({ probes }: PoolSpec, at: Path) =>
  (['startup', 'liveness', 'readiness'] as const).flatMap((probe) => {
    const { periodSeconds, failureThreshold } = probes?.[probe] ?? {};
    if (Boolean(periodSeconds) === Boolean(failureThreshold)) return [];
    const field = periodSeconds ? 'failureThreshold' : 'periodSeconds';
    return set([...at, 'probes', probe, field], THEIR_PROBES[probe][field], 'the probe then waits as long as it did');
  });

/** Adds the old pod labels instead of rewriting selectors, because the new cluster label matches Job pods too. */
function podLabels({ name, input }: Source, pool: PoolSpec, at: Path): Finding[] {
  const theirs = ['opensearch.org', 'opster.io'].flatMap((prefix): [string, string][] => [
    [`${prefix}/opensearch-cluster`, name],
    [`${prefix}/opensearch-nodepool`, pool.component],
  ]);
  if (pool.roles.includes('cluster_manager')) theirs.push(['opensearch.role', 'cluster_manager']);
  return theirs
    .filter(([label]) => input.includes(`"${label}"`) && pool.labels?.[label] === undefined)
    .map(([label, value]) =>
      set([...at, 'labels', label], value, 'the pods had this label, and the input refers to it'),
    );
}

export const clusterDefaults = (source: Source): Finding[] => [
  ...securitySwitch(source),
  ...hotReload(source),
  ...firstTenant(source),
  ...source.spec.nodePools.flatMap((pool, index) => {
    const at = ['spec', 'nodePools', index];
    return [...heap(pool, at), ...probeTimings(pool, at), ...podLabels(source, pool, at)];
  }),
];
