import type { Desired, RevisionInfo } from '../../../shared/planning/model.ts';

export const CLUSTER = 'c';
export const VERSIONS = ['2.18.0', '2.19.1', '3.5.0', '4.0.0'];
export const rank = (version?: string) => VERSIONS.indexOf(version);

/**
 * `config` crashes the node once it has opened its volume, and with `image` or `resources` it never starts. With `tls`
 * it serves, but no Job can reach it.
 */
export type Defect = 'config' | 'image' | 'resources' | 'tls';

export interface Revision extends RevisionInfo {
  defect?: Defect;
}

/** How a version of the operator renders pods. The release is number 0, and its revisions have no `specDigest`. */
export interface Rendering {
  number: number;
  defect?: Defect;
}

export interface PoolSpec {
  name: string;
  replicas: number;
  manager: boolean;
  data: boolean;
  config: number;
  defect?: Defect;
  emptyDir?: boolean;
  autoscaled?: boolean;
  bytes: number;
  /** `missing` does not exist, `full` never binds, `fixed` refuses to grow, and `local` is on the machine's own disk. */
  storageClass?: string;
}

export interface Spec {
  version: string;
  pools: PoolSpec[];
  paused?: boolean;
  hibernate?: boolean;
  drain?: boolean;
  restartOnCordon?: boolean;
  /** For every pool. */
  replaceLocal?: boolean;
  batchSize: number;
  unsteered?: boolean;
  setting?: number;
}

export const pool = (name: string, replicas: number, roles: string, rest: Partial<PoolSpec> = {}): PoolSpec => ({
  name,
  replicas,
  manager: roles.includes('m'),
  data: roles.includes('d'),
  config: 0,
  bytes: 10,
  ...rest,
});

export const rolesOf = ({ manager, data }: PoolSpec) => (manager ? 'm' : '') + (data ? 'd' : '');

export const isAutoscaled = ({ autoscaled, data }: PoolSpec) => autoscaled && data;

/** What the CRD admits. */
export const isValid = ({ pools }: Spec) => pools.some(({ manager, replicas }) => manager && replicas > 0);

function revisionOf(version: string, spec: PoolSpec, rendering: Rendering): Revision {
  const { manager, data, config, emptyDir } = spec;
  // Without a permit the operator deletes no pod that holds its data itself, so that edit cannot be taken back.
  const defect = emptyDir && spec.defect === 'tls' ? undefined : spec.defect;
  const digest = [version, rolesOf(spec), config, defect, emptyDir && 'emptyDir'].filter(Boolean).join('/');
  const [id, specDigest] = rendering.number === 0 ? [digest] : [`${digest}~${rendering.number}`, digest];
  const volume = emptyDir ? 'emptyDir' : 'claim';
  return { id, specDigest, version, manager, data, volume, defect: defect ?? rendering.defect };
}

/** What the user asked for, whichever operator rendered it. */
export const specOf = ({ id }: RevisionInfo) => id.split('~')[0];

export const desiredOf = (spec: Spec, uid: string, generation: number, rendering: Rendering): Desired => ({
  name: CLUSTER,
  uid,
  generation,
  version: spec.version,
  pools: spec.pools.map((each) => ({
    name: each.name,
    replicas: each.replicas,
    manager: each.manager,
    revision: revisionOf(spec.version, each, rendering),
    replacesLocalVolumes: spec.replaceLocal,
    claim: each.emptyDir
      ? undefined
      : { bytes: each.bytes, storageClass: each.storageClass, accessModes: ['ReadWriteOnce'] },
  })),
  paused: spec.paused ?? false,
  hibernate: spec.hibernate ?? false,
  drainBeforeRestart: spec.drain ?? false,
  batchSize: spec.batchSize,
  steerSearches: !spec.unsteered,
  restartOnCordon: spec.restartOnCordon,
  rejoinMs: 180_000,
  nodeSettings: [],
  clusterSettings: spec.setting ? { setting: spec.setting } : {},
  jobs: [],
  measured: spec.pools.filter(isAutoscaled).map(({ name }) => name),
  worker: `worker-${rendering.number}`,
});

export function describeSpec({ pools, ...rest }: Spec) {
  const described = pools.map((each) => {
    const disk = each.emptyDir ? 'emptyDir' : `${each.bytes}${each.storageClass ?? ''}`;
    return `${each.name}×${each.replicas}${isAutoscaled(each) ? ' auto' : ''}[${rolesOf(each)} config ${each.config}${each.defect ? ` bad ${each.defect}` : ''} disk ${disk}]`;
  });
  return `${described.join(' ')} ${JSON.stringify(rest)}`;
}
