import { readFileSync } from 'node:fs';
import { pick } from 'es-toolkit';
import * as z from 'zod';
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import type { PoolSpec } from '../../../shared/api/cluster/spec.ts';
import { AWARENESS, splitNames } from '../../../shared/contracts/cluster-state.ts';
import { digest } from '../../../shared/digest.ts';
import { jsonForYaml } from '../../../shared/exact-values.ts';
import type { Manifest } from '../../../shared/kubernetes/api.ts';
import type { ConfigMap, PodTemplate } from '../../../shared/kubernetes/kinds.ts';
import { labels, revisionName } from '../../../shared/names.ts';
import { ownedMetadata } from '../../runtime/metadata.ts';
import { askedOf } from './asked.ts';
import { pluginsOf } from './features.ts';
import type { RevisionInputs } from './inputs.ts';
import { nodeSettings } from './node-settings.ts';
import { renderPod } from './pod.ts';
import { configMounts } from './volumes.ts';

export const REVISION_KEY = 'revision.json';

const storedRevision = z.object({
  /** A digest of all that a pod is made from. */
  id: z.string(),
  /** A digest of `asked`. Absent in format 1, where the id is that digest. */
  specDigest: z.string().optional(),
  pool: z.string(),
  version: z.string(),
  roles: z.array(z.string()),
  awareness: z.array(z.string()).optional(),
  volume: z.union([z.enum(['claim', 'emptyDir']), z.templateLiteral(['hostPath:', z.string()])]),
  /** The name of the claim template, unless it is `data`. */
  claimName: z.string().optional(),
  /** What the spec asked for. A preview uses it to name the field that restarts a node, without reading a Secret. */
  asked: z.record(z.string(), z.unknown()).optional(),
  template: z.custom<PodTemplate>((template) => z.object({ spec: z.object({}) }).safeParse(template).success),
});

/** One rendering of a pool's pods. An operator version that renders the same spec differently makes a new revision. */
export type Revision = z.output<typeof storedRevision> & { configMap: Manifest<ConfigMap> };

// The image holds a copy of scripts/ beside the bundle.
export const readScript = (name: string) => readFileSync(new URL(`scripts/${name}`, import.meta.url), 'utf8');

const scripts = Object.fromEntries(['cause.sh', 'prepare.sh', 'start.sh'].map((name) => [name, readScript(name)]));
const scriptsDigest = digest(scripts, 64);

function volumeOf({ persistence }: PoolSpec): Revision['volume'] {
  if (persistence?.hostPath) return `hostPath:${persistence.hostPath.path}`;
  return persistence?.emptyDir ? 'emptyDir' : 'claim';
}

export function renderRevision(cluster: Cluster, pool: PoolSpec, revisionInputs: RevisionInputs): Revision {
  const inputs = { ...revisionInputs, cluster, pool };
  const { version, command } = cluster.spec.general;
  const asked = askedOf(inputs);
  const specDigest = digest(asked);
  const settings = nodeSettings(inputs);
  const files = {
    // Flat JSON is YAML in which no value can be mistaken for another type.
    'opensearch.yml': `${jsonForYaml(settings, 2)}\n`,
    plugins: [...new Set(pluginsOf(cluster))].join('\n'),
    'config-mounts': configMounts(inputs).join('\n'),
    command: command || './opensearch-docker-entrypoint.sh',
    ...inputs.security.files,
  };
  const id = digest([scriptsDigest, files, renderPod(inputs, specDigest)]);
  const awareness = splitNames(settings[AWARENESS]?.toString());
  const stored = {
    id,
    specDigest,
    pool: pool.component,
    version,
    roles: pool.roles,
    ...(awareness.length > 0 && { awareness }),
    volume: volumeOf(pool),
    claimName: pool.persistence?.pvc?.name,
    asked,
    template: renderPod(inputs, id),
  };
  return storedAs(cluster, stored, { ...scripts, ...files });
}

/** Gives a revision its ConfigMap, which also holds the files that its pods mount. */
export function storedAs(cluster: Cluster, stored: z.input<typeof storedRevision>, files = {}) {
  const { pool, id } = stored;
  const ours = { [labels.pool]: pool, [labels.revision]: id };
  return readRevision({
    metadata: ownedMetadata(cluster, revisionName(cluster.name, pool, id), ours),
    data: { ...files, [REVISION_KEY]: JSON.stringify(stored) },
  });
}

export function readRevision({ metadata, data }: Manifest<ConfigMap>): Revision {
  const text = data?.[REVISION_KEY];
  if (!text) throw new Error(`ConfigMap ${metadata.name} holds no ${REVISION_KEY}`);
  const configMap = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: pick(metadata, ['name', 'namespace', 'labels', 'ownerReferences']),
    immutable: true,
    data,
  };
  return { ...storedRevision.parse(JSON.parse(text)), configMap };
}
