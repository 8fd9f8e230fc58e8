import type { Volume, VolumeMount } from '../../shared/kubernetes/kinds.ts';

/** What a node's pod needs in order to take part in a secured cluster. It holds no secret, only references. */
export interface NodeSecurity {
  enabled: boolean;
  /** For `opensearch.yml`. */
  settings: Record<string, string | boolean | string[]>;
  volumes: Volume[];
  /** Each `mountPath` is relative to the node's `config/` directory. */
  mounts: VolumeMount[];
  /** Files for the revision's ConfigMap. */
  files?: Record<string, string>;
  /** Annotations for the pod. They record only what a running node cannot reload. */
  annotations: Record<string, string>;
  /** Part of the revision. It changes exactly when a node must restart, and never because of an operator upgrade. */
  restartKey: unknown;
}

/** What a worker's pod needs in order to reach the cluster. */
export interface WorkerSecurity {
  volumes: Volume[];
  mounts: VolumeMount[];
}
