/** What was done to a cluster, from the Jobs, requests and Events that Kubernetes still holds. */
import { Command } from 'commander';
import { sortBy } from 'es-toolkit';
import { restores } from '../../shared/api/backup/restore.ts';
import { snapshots } from '../../shared/api/backup/snapshot.ts';
import { type OneOffResource, type OneOffSpec, oneOffStatus } from '../../shared/api/one-off.ts';
import { operationKind } from '../../shared/api/operation/resource.ts';
import { keys } from '../../shared/contracts/jobs/protocol.ts';
import { hasStatus, type Stored } from '../../shared/kubernetes/api.ts';
import { type ConfigMap, configMaps, events, type Job, jobs } from '../../shared/kubernetes/kinds.ts';
import { labels } from '../../shared/names.ts';
import { wasEvicted } from '../jobs/eviction.ts';
import { endOf, readJobConfigMap } from '../jobs/observe.ts';
import { dim, green, type Output, outputOption, plain, print, red, span, table } from './output.ts';
import { type ClusterResource, findCluster, listReferring, ownedBy, type Session, sessionOf } from './session.ts';

interface HistoryEntry {
  time: string;
  kind: string;
  /** A Job's or a request's name, or an Event's reason. */
  name: string;
  /** A Job's operation. */
  operation?: string;
  outcome?: string;
  seconds?: number;
  why?: string;
  message?: string;
}

const secondsBetween = (start?: string, end?: string) =>
  start && end ? (Date.parse(end) - Date.parse(start)) / 1000 : undefined;

function ofRequest({ kind = '', metadata, spec, status }: Stored<OneOffResource>) {
  const { requester, reason } = spec as OneOffSpec;
  const { phase = 'Pending', message, startTime, completionTime, jobs = [] } = oneOffStatus.parse(status ?? {});
  const why = [requester && `Asked by ${requester}`, reason].filter(Boolean).join(': ') || undefined;
  const seconds = secondsBetween(startTime, completionTime);
  const entry = { time: metadata.creationTimestamp, kind, name: metadata.name, outcome: phase, seconds, why, message };
  return { entry, jobs };
}

/** Kubernetes calls a Job complete whenever its worker exits with 0, as a withdrawn worker does too. */
function messageOf(
  { result, withdrawn, progress }: ReturnType<typeof readJobConfigMap>,
  end: ReturnType<typeof endOf>,
) {
  if (result) return 'message' in result ? result.message : undefined;
  if (withdrawn) return `The operator no longer needed it.${progress ? ` Its last report: ${progress.message}` : ''}`;
  return end?.type === 'Complete' ? 'It left no result.' : (end ?? progress)?.message;
}

function ofJob(job: Stored<Job>, jobConfigMap: ConfigMap = {}, request?: HistoryEntry): HistoryEntry {
  const { name, creationTimestamp: time } = job.metadata;
  const written = readJobConfigMap(jobConfigMap);
  const { result, withdrawn } = written;
  const end = endOf(job);
  const evicted = !result && !withdrawn && wasEvicted(job);
  const cause = jobConfigMap.data?.[keys.cause];
  return {
    time,
    kind: 'Job',
    name,
    operation: job.metadata.labels?.[labels.operation],
    outcome: result?.outcome ?? (withdrawn ? 'withdrawn' : evicted ? 'evicted' : end ? 'failed' : 'running'),
    seconds: secondsBetween(time, end?.lastTransitionTime),
    why: request ? `For ${request.kind} ${request.name}` : cause && String(JSON.parse(cause)),
    message: evicted ? 'Kubernetes evicted or preempted its pod.' : messageOf(written, end),
  };
}

/** A kind whose CRD is not installed has no resources. */
export const noneIfCrdMissing = (error: unknown): never[] => {
  if (hasStatus(error, 404)) return [];
  throw error;
};

/** Oldest first. */
export async function readHistory(session: Session, cluster: ClusterResource): Promise<HistoryEntry[]> {
  const { namespace, uid } = cluster.metadata;
  const [allJobs, allConfigMaps, allEvents, ...oneOffs] = await Promise.all([
    ownedBy(session, jobs, cluster),
    ownedBy(session, configMaps, cluster),
    session.kubernetes.list(events, namespace, { fieldSelector: `involvedObject.uid=${uid}` }),
    ...[operationKind, snapshots, restores].map((kind) =>
      listReferring(session, kind, cluster).catch(noneIfCrdMissing),
    ),
  ]);
  const requests = oneOffs.flat().map(ofRequest);
  const dated = [
    ...requests.map(({ entry }) => ({ entry, order: 0 })),
    ...allJobs.map((job) => {
      const jobConfigMap = allConfigMaps.find(({ metadata }) => metadata.name === job.metadata.name);
      const request = requests.find(({ jobs }) => jobs.includes(job.metadata.name))?.entry;
      return { entry: ofJob(job, jobConfigMap, request), order: Infinity };
    }),
    ...allEvents
      .filter(({ reason }) => reason !== 'JobStarted')
      .map(({ metadata, reason = '', message }) => ({
        entry: { time: metadata.creationTimestamp, kind: 'Event', name: reason, message },
        order: Number(metadata.resourceVersion),
      })),
  ];
  // Times are whole seconds. Within one second, Events come first, because they are the cause of a Job.
  return sortBy(dated, [({ entry }) => entry.time, 'order']).map(({ entry }) => entry);
}

const PAINT: Record<string, typeof plain> = {
  succeeded: green,
  Complete: green,
  failed: red,
  blocked: red,
  Failed: red,
  withdrawn: dim,
  evicted: dim,
};

const rowOf = ({ time, kind, name, outcome = '', seconds, why, message }: HistoryEntry) => [
  time,
  plain(`${kind}/${name}`),
  (PAINT[outcome] ?? plain)(outcome),
  seconds === undefined ? '' : span(seconds * 1000),
  plain([why && `${why.replace(/\.$/, '')}.`, message].filter(Boolean).join(' ')),
];

export const historyCommand = new Command('history')
  .description('list what was done to a cluster, when and why')
  .argument('[cluster]', "default: the namespace's only one")
  .option('--observers', 'include the Jobs that only follow health')
  .addOption(outputOption())
  .action(async (name: string | undefined, options: Output & { observers?: boolean }, command: Command) => {
    const session = await sessionOf(command);
    const past = await readHistory(session, await findCluster(session, name));
    const history = past.filter(({ operation }) => options.observers ?? operation !== 'observe');
    print(options, { history }, () => table([['TIME', 'WHAT', 'OUTCOME', 'TOOK', 'WHY'], ...history.map(rowOf)]));
  });
