import { globSync } from 'node:fs';
import { expect } from 'chai';
import { difference, uniq } from 'es-toolkit';
import { ADOPTING, ADOPTION_REFUSED, ADOPTION_UNDONE } from '../../../shared/api/cluster/adoption.ts';
import { CHECK_NAMES } from '../../../shared/api/cluster/checks.ts';
import { PROJECT } from '../../harness/process.ts';
import { read } from './pages.ts';

/** These write no condition: they are schemas, clients, or builders of Kubernetes objects. */
const SILENT = [
  /^controller\/(http|cli|manager|workloads\/render)\/|^controller\/runtime\/(?!errors\.ts)/,
  /^controller\/(addons\/dashboards\/(objects|pod)|jobs\/(access|template|metrics))\.ts/,
  /^shared\/(api|kubernetes|preview)\//,
  /^controller\/workloads\/read\/scheduling\.ts/,
];

/**
 * A reason reaches its condition by many routes, so every quoted CamelCase word counts as one unless it is listed here.
 * A new word therefore fails the test until it is either documented or listed.
 */
const OTHER_WORDS = Object.values({
  conditions: 'Ready Reconciling Stalled Complete Failed AdminPasswordReady DashboardsReady MonitoringReady True False',
  urls: 'UrlReady DashboardsUrlReady Accepted ResolvedRefs PathPrefix Prefix ImplementationSpecific',
  links: 'RemoteClustersReady Connected Trusted',
  exposedKinds: 'Service LoadBalancer NodePort ClusterIP Ingress ServersTransport BackendTLSPolicy',
  events: 'Normal Warning Autoscaled ScalingRecommended JobStarted',
  phases: 'Degraded Scaling Updating Upgrading RollingBack Preparing Spending Revoking Spent',
  actions:
    'Restart Replace Remove Drill RotateCertificates DeleteSnapshot DataNode ElectedManager Up Down Retain Delete',
  adoption: 'Operator Helm Checking TakingOver Owned Moving GivingBack Undone',
  units: 'KiB MiB GiB TiB PiB',
  standbys: 'Promote',
  temporaryNodes: 'Needed Leaving',
  rolloutSlots: 'Waiting Claimed Held',
  tenants: 'Private Global',
  auditSinks: 'Index',
  managedFields: 'Apply',
  evictions: 'DisruptionTarget FailJob PodFailurePolicy',
  logs: 'Mounted Restored Released Replaced Restarted Wrote',
  kubernetes: `Secret ConfigMap StatefulSet OpenSearchCluster OpensearchUser None
    Bound Lost Exists ErrImagePull ImagePullBackOff InvalidImageName ErrImageNeverPull
    CreateContainerConfigError CreateContainerError CrashLoopBackOff ContainersReady PodScheduled FailedScheduling
    FailedCreate VolumeResizeFailed WaitFor FailedBinding ReplicaFailure In NotIn Apply Suspended FileSystemResizePending Unhealthy`,
}).flatMap((words) => words.split(/\s+/));

const found = (text, pattern) => [...text.matchAll(pattern)].map(([, word]) => word);

function reasonsInSource() {
  const source = globSync('{controller,shared,worker}/**/*.ts', { cwd: PROJECT })
    .filter((file) => !SILENT.some((pattern) => pattern.test(file)))
    .map(read)
    .join('\n');
  const words = [
    ...found(source, /'([A-Z][a-z]+[A-Za-z]*)'/g),
    ...CHECK_NAMES,
    ADOPTING,
    ADOPTION_REFUSED,
    ADOPTION_UNDONE,
    // A warning's reason is its type, which is written as a key.
    ...found(source, /warnings: \{\s*([A-Z]\w+):/g),
    ...found(read('controller/resources/backup/snapshots.ts'), /^ +([A-Z][a-z]\w+):/gm),
    ...found(read('controller/security/findings.ts'), /^ +([A-Z][a-z]\w+):/gm),
    ...found(read('controller/security/secure.ts'), /findings, ([A-Z]\w+):/g),
    ...found(read('controller/reconcile/warnings.ts'), /^ {4}([A-Z]\w+):/gm),
    ...found(source, /`\$\{kind\}([A-Z]\w+)`/g).flatMap((ending) => [`Secret${ending}`, `ConfigMap${ending}`]),
  ];
  return difference(uniq(words), OTHER_WORDS);
}

describe('docs/troubleshooting.md', () => {
  const given = reasonsInSource();
  const page = read('docs/troubleshooting.md');
  // A reason counts only where it begins an entry: in a row's first cell, or in bold at the start of a list item.
  const entries = [...found(page, /^\| ([^|]+)\|/gm), ...found(page, /^- \*\*(.+?)\*\*:/gm)];
  const documented = found(entries.join(), /`([A-Z]\w+)`/g);

  it('has an entry for every reason that the source can give', () => {
    expect(given).to.include.members(['KeepQuorum', 'ConfigMapMissing', 'Outage', 'BackupFailing', 'Vanished']);
    expect(difference(given, documented)).to.eql([]);
  });

  it('has none for a reason that the source lacks', () => {
    expect(difference(documented, given)).to.eql([]);
  });
});
