/** The groups of `test:long`. Each is meant to take well under 30 minutes on two cores. */
export interface Group {
  /** In `test/long/`, without `.test.ts`. */
  scenarios: string[];
  /** These run first, outside the sandbox, after `test/bin/set-up-release`. */
  onHost?: string[];
  /** A script that installs what its scenarios need, before the sandbox starts. */
  setUp?: string;
  /** Its files run two at a time. Not for those that stop the controller, or kill or drain a Kubernetes node. */
  parallel?: boolean;
  /** For the sandbox that it starts. */
  env?: Record<string, string>;
  /** Its scenarios cannot run on today's Kubernetes with today's operator installed. */
  ownSandbox?: boolean;
  /** The sandbox gets the images of the release and of the source, and the scenario installs them. */
  fromRelease?: boolean;
  /** The sandbox gets neither the operator nor its images. */
  empty?: boolean;
}

/** The one group that has no scenario, and needs no sandbox. */
export const SIMULATION = 'simulation';

export const groups: Record<string, Group> = {
  'opensearch-upgrade': {
    scenarios: ['upgrades', 'placement', 'upgrade-snapshot'],
    parallel: true,
    env: { EXTRA_OPENSEARCH: '3.6.0' },
  },
  'operator-upgrade': { scenarios: ['operator-upgrade'], ownSandbox: true, fromRelease: true },
  'stuck-release': { scenarios: ['stuck-release'], ownSandbox: true, fromRelease: true },
  field: { scenarios: ['hardened', 'take-back', 'official-images', 'ordinary-inputs', 'migration'], parallel: true },
  'oldest-kubernetes': { scenarios: ['oldest-kubernetes'], ownSandbox: true, env: { KUBERNETES_VERSION: '1.30' } },
  'data-safety': { scenarios: ['local-data', 'claims', 'quorum', 'primary-mode'], parallel: true },
  'object-safety': { scenarios: ['exact-values', 'object-lifecycle', 'system-indices'], parallel: true },
  restores: { scenarios: ['restores'] },
  'backup-torture': { scenarios: ['backup-torture'], fromRelease: !!process.env.E2E_RELEASE },
  backups: { scenarios: ['retention', 'around-restores'] },
  changes: { scenarios: ['topology', 'one-node-changes'], parallel: true },
  requests: { scenarios: ['operations', 'requests', 'plugin'], parallel: true },
  security: { scenarios: ['security', 'certificates'], parallel: true },
  health: { scenarios: ['truthful-status', 'drift-and-rotation', 'alerts', 'checks'] },
  maintenance: { scenarios: ['searches', 'steering', 'fleet', 'rotation', 'cordons', 'machines'] },
  rollouts: { scenarios: ['rollouts'] },
  release: { onHost: ['release', 'helm'], scenarios: ['release-install'], ownSandbox: true, empty: true },
  gitops: { scenarios: ['gitops'], setUp: 'test/bin/set-up-gitops' },
  connect: { scenarios: ['applications', 'expose', 'login'], setUp: 'test/bin/set-up-connect' },
  adoption: { scenarios: ['adoption', 'adoption-interrupted'], setUp: 'test/bin/set-up-adoption' },
  growth: { scenarios: ['warm-tier', 'remote-clusters', 'standby', 'rehearsal'] },
  manual: { scenarios: ['tutorial'] },
  recovery: { scenarios: ['recovery', 'backups'] },
};

export const fileOf = (scenario: string) => `test/long/${scenario}.test.ts`;

export const filesOf = ({ onHost = [], scenarios }: Group) => [...onHost, ...scenarios].map(fileOf);
