import type { Desired, Traits } from '../../../shared/planning/model.ts';

export const CLUSTER = 'c';
export const VERSIONS = ['2.18.0', '2.19.1', '3.5.0', '4.0.0'];
export const rank = (version?: string) => VERSIONS.indexOf(version);

/** `config` crashes the node once it has opened its volume; with the other two it never starts. */
export type Defect = 'config' | 'image' | 'resources';

export interface Revision extends Traits {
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
  /** `missing` never binds, and `fixed` refuses to grow. */
  storageClass?: string;
}

export interface Spec {
  version: string;
  pools: PoolSpec[];
  paused?: boolean;
  hibernate?: boolean;
  drain?: boolean;
  batchSize: number;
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

function revisionOf(version: string, spec: PoolSpec): Revision {
  const { manager, data, config, defect, emptyDir } = spec;
  const id = [version, rolesOf(spec), config, defect, emptyDir && 'emptyDir'].filter(Boolean).join('/');
  return { id, version, manager, data, volume: emptyDir ? 'emptyDir' : 'claim', defect };
}

export const desiredOf = (spec: Spec, uid: string, generation: number): Desired => ({
  name: CLUSTER,
  uid,
  generation,
  version: spec.version,
  pools: spec.pools.map((each) => ({
    name: each.name,
    replicas: each.replicas,
    manager: each.manager,
    revision: revisionOf(spec.version, each),
    claim: each.emptyDir
      ? undefined
      : { bytes: each.bytes, storageClass: each.storageClass, accessModes: ['ReadWriteOnce'] },
  })),
  paused: spec.paused ?? false,
  hibernate: spec.hibernate ?? false,
  drainBeforeRestart: spec.drain ?? false,
  batchSize: spec.batchSize,
  rejoinMs: 180_000,
  nodeSettings: [],
  clusterSettings: spec.setting ? { setting: spec.setting } : {},
  tasks: [],
  measured: spec.pools.filter(isAutoscaled).map(({ name }) => name),
  worker: 'worker',
});

export function describeSpec({ pools, ...rest }: Spec) {
  const described = pools.map((each) => {
    const disk = each.emptyDir ? 'emptyDir' : `${each.bytes}${each.storageClass ?? ''}`;
    return `${each.name}×${each.replicas}${isAutoscaled(each) ? ' auto' : ''}[${rolesOf(each)} config ${each.config}${each.defect ? ` bad ${each.defect}` : ''} disk ${disk}]`;
  });
  return `${described.join(' ')} ${JSON.stringify(rest)}`;
}
