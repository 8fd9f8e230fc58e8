import SemVer from 'semver/classes/semver.js';
import { listed, stalled, type Reason } from '../../reason.ts';
import { mountsAmong } from '../mounts.ts';
import { removedIn } from './removed.ts';

export interface Upgrade {
  version: string;
  /** The versions that the members run. There is at least one. */
  running: string[];
  indices: { name: string; settings: { 'index.version.created': number } }[];
  nodeSettings: string[];
}

/** The only minor of each major from which the next major can be reached. */
const LAST_MINOR: Record<number, number> = { 1: 3, 2: 19 };

/** OpenSearch sets this bit in its version ids. An id without it is from Elasticsearch, whose 7 equals OpenSearch 1. */
const OPENSEARCH_BIT = 0x08000000;
const majorOfId = (id: number) =>
  id & OPENSEARCH_BIT ? Math.floor((id ^ OPENSEARCH_BIT) / 1e6) : Math.floor(id / 1e6) - 6;

function pathBlocker(target: SemVer, running: SemVer[]) {
  const [lowest = target] = running;
  const highest = running.at(-1) ?? target;
  if (target.compareMain(highest) < 0) {
    const message = `Cannot go from ${highest.version} back to ${target.version}: OpenSearch cannot be downgraded. Set the version to ${highest.version} or later.`;
    return stalled('DowngradeRefused', message);
  }
  const refusal = `Cannot go from ${lowest.version} straight to ${target.version}`;
  const lastMinor = LAST_MINOR[lowest.major] ?? 0;
  if (target.major > lowest.major + 1) {
    return stalled(
      'UpgradePath',
      `${refusal}: a major version cannot be skipped. Upgrade to ${lowest.major + 1}.x first.`,
    );
  }
  return target.major > lowest.major && lowest.minor < lastMinor
    ? stalled('UpgradePath', `${refusal}. Upgrade every node to ${lowest.major}.${lastMinor} first.`)
    : undefined;
}

/** Returns everything that blocks the upgrade, so that the user can fix it all at once. */
export function upgradeBlockers({ version, running, indices, nodeSettings }: Upgrade): Reason[] {
  const target = new SemVer(version);
  const versions = running.map((text) => new SemVer(text)).sort((a, b) => a.compare(b));
  const path = pathBlocker(target, versions);
  if (path) return [path];

  const blockers: Reason[] = [];
  const block = (reason: string, names: string[], message: (list: string) => string) => {
    if (names.length > 0) blockers.push(stalled(reason, message(listed(names, 10))));
  };
  const removed = removedIn(version);
  const crossing = versions.some(({ major }) => major < target.major) ? indices : [];

  block(
    'MountedIndices',
    mountsAmong(target.major === 3 ? crossing : []).map(
      ({ index, repository, snapshot }) => `"${index}" (snapshot ${snapshot} in ${repository})`,
    ),
    (list) =>
      `A mounted index cannot be carried over to OpenSearch ${version}: ${list}. With general.version set, apply a new OpenSearchRestore with searchable for each, which keeps retention from deleting the snapshot. Only once each is Pending with AwaitingUpgrade, delete the mounted indices, and the upgrade begins. When it has ended, change the role search to warm.`,
  );
  block(
    'OldIndices',
    crossing.flatMap(({ name, settings }) =>
      majorOfId(settings['index.version.created']) < target.major - 1 ? `"${name}"` : [],
    ),
    (list) =>
      `OpenSearch ${version} cannot open an index created before ${target.major - 1}.0: reindex or delete ${list}.`,
  );
  block(
    'RemovedSettings',
    crossing.flatMap(({ name, settings }) => {
      const keys = Object.keys(settings).filter(removed);
      return keys.length > 0 ? `"${name}" (${keys.join(', ')})` : [];
    }),
    (list) => `OpenSearch ${version} has removed settings of index ${list}: reset them, or reindex without them.`,
  );
  block(
    'RemovedSettings',
    nodeSettings.filter(removed),
    (list) => `OpenSearch ${version} does not start with ${list}: remove that from additionalConfig.`,
  );
  return blockers;
}
