/** Notes on behaviour that no field can preserve, and the commonest reasons why the API server refuses a cluster. */
import { flattenObject } from 'es-toolkit';
import { lt, valid } from 'semver';
import { clusterDefinition, MAX_CLUSTER_NAME } from '../../../shared/api/cluster/definition.ts';
import { OLDEST_VERSION } from '../../../shared/api/cluster/general-spec.ts';
import { ignoredFields, SECURITY_OFF, securityFields } from '../../../shared/api/cluster/ignored.ts';
import type { Schema } from '../../../shared/api/crd/structural.ts';
import { schemaOf } from './check-schema.ts';
import { type Source, wasSecured } from './cluster-defaults.ts';
import { type Finding, note, refuse } from './finding.ts';

const THEIR_FILES = /\/mnt\/admin-credentials|\btls-(http|transport)\//;
const NO_TOKEN = 'its token is not mounted. Project one in additionalVolumes if a plugin needs it';
const HOST_PATH_LAYOUT =
  'each node keeps its data in <path>/<namespace>.<pod>. Move the data there first, or the nodes start empty';

const when = (condition: unknown, finding: Finding) => (condition ? [finding] : []);

export function clusterRefusals({ name, spec: { general, nodePools } }: Source): Finding[] {
  const { version } = general;
  const exact = valid(version) === version && /^[\d.]+$/.test(version);
  const tooOld = `${version} is older than ${OLDEST_VERSION}. Upgrade the cluster with the other operator first.`;
  return [
    ...when(
      !exact,
      refuse(['spec', 'general', 'version'], `${JSON.stringify(version)} is not an exact version, such as 3.5.0`),
    ),
    ...when(exact && lt(version, OLDEST_VERSION), refuse(['spec', 'general', 'version'], tooOld)),
    ...when(
      name.length > MAX_CLUSTER_NAME,
      refuse(['metadata', 'name'], `may have at most ${MAX_CLUSTER_NAME} characters`),
    ),
    ...when(
      !nodePools.some(({ replicas, roles }) => replicas > 0 && roles.includes('cluster_manager')),
      refuse(['spec', 'nodePools'], 'one pool needs the role cluster_manager and at least one replica'),
    ),
  ];
}

function ignored(path: string[]) {
  const spec = schemaOf(clusterDefinition);
  const field = path.slice(1).reduce<Schema | undefined>((parent, key) => parent?.properties?.[key], spec);
  return note(path, String(field?.description).replace('Accepted and ignored', 'has no effect'));
}

export function clusterNotes(source: Source): Finding[] {
  const { spec } = source;
  const secured = wasSecured(source);
  const { general, security, nodePools } = spec;
  // The other operator defaults this to true, so a manifest that leaves it out relies on it.
  const asRun = { ...spec, general: { ...general, setVMMaxMapCount: general.setVMMaxMapCount ?? true } };
  const neverRenewed = (['transport', 'http'] as const).filter((port) => {
    const { generate, rotateDaysBeforeExpiry = -1 } = security.tls?.[port] ?? {};
    return secured && generate && rotateDaysBeforeExpiry < 1;
  });
  const theirFiles = Object.entries(flattenObject(spec, { delimiter: '\0' })).filter(
    ([path, text]) => THEIR_FILES.test(String(text)) && !path.includes('additionalVolumes'),
  );
  return [
    ...ignoredFields(asRun).map((path) => ignored(path.split('.'))),
    ...(secured ? [] : securityFields(spec)).map((path) =>
      note(path.split('.'), `has no effect, because ${SECURITY_OFF}`),
    ),
    ...neverRenewed.map((port) =>
      note(['spec', 'security', 'tls', port], 'the certificate is now renewed when a third of its duration is left'),
    ),
    ...when(general.serviceAccount, note(['spec', 'general', 'serviceAccount'], NO_TOKEN)),
    ...nodePools.flatMap(({ persistence }, index) =>
      when(persistence?.hostPath, note(['spec', 'nodePools', index, 'persistence', 'hostPath'], HOST_PATH_LAYOUT)),
    ),
    ...theirFiles.map(([path]) =>
      note(
        ['spec', ...path.split('\0').map((key) => (/^\d+$/.test(key) ? Number(key) : key))],
        'names a file that only the other operator mounts. Mount its Secret with additionalVolumes',
      ),
    ),
  ];
}
