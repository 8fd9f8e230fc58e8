/** The controller's own reconcile up to its plan, in a context that writes nothing, and then the preview. */
import { snapshots } from '../../../shared/api/backup/snapshot.ts';
import { ignoredWarning } from '../../../shared/api/cluster/ignored.ts';
import { securityEnabled } from '../../../shared/api/cluster/security-spec.ts';
import { clusterSpec } from '../../../shared/api/cluster/spec.ts';
import { isFinished } from '../../../shared/api/one-off.ts';
import { operationKind } from '../../../shared/api/operation/resource.ts';
import { limitsStrings, STRING_LIMIT_WARNING } from '../../../shared/contracts/upgrade/long-strings.ts';
import { configMaps } from '../../../shared/kubernetes/kinds.ts';
import { messageOf } from '../../../shared/logging.ts';
import { annotations, labels } from '../../../shared/names.ts';
import type { Observed } from '../../../shared/planning/model.ts';
import { type Entry, isDisruption } from '../../../shared/preview/entries.ts';
import { preview } from '../../../shared/preview/preview.ts';
import { listed, type Reason, stalled } from '../../../shared/reason.ts';
import { isError, ReasonError } from '../../../shared/reconcile/errors.ts';
import { atScaledSize } from '../../autoscaler/pools.ts';
import { accept } from '../../cluster/accept.ts';
import { buildDesired } from '../../cluster/desired.ts';
import { observe } from '../../cluster/observe.ts';
import { labelExistingClaims } from '../../cluster/ownership.ts';
import { recordOf, statusOf } from '../../cluster/status.ts';
import { inheritedRecord } from '../../cluster/undo.ts';
import { historyOf } from '../../resources/backup/history.ts';
import { untilPromoted } from '../../resources/backup/standby.ts';
import { undeclaredRepository } from '../../resources/backup/undeclared.ts';
import { upgradeGate } from '../../resources/backup/upgrade.ts';
import { inWriteOrder } from '../../runtime/metadata.ts';
import { readRevision, type Revision } from '../../workloads/render/revision.ts';
import { checkClaim } from '../../workloads/write/new-claims.ts';
import { keepServices } from '../../workloads/write/services.ts';
import type { ClusterResource, Session } from '../session.ts';
import { isHeld, previewAdoption } from './adoption.ts';
import { type Change, restartingFields } from './changes.ts';
import { dryContext } from './dry-context.ts';
import { type DryRun, isRejection, type Outcome } from './dry-run.ts';
import { exposeNotes } from './expose.ts';
import { previewFleet } from './fleet.ts';
import { fetchLayout } from './layout.ts';
import { loginNotes } from './login.ts';
import { withPreviewedMarks } from './marks.ts';
import { previewLinks, remoteNotes } from './remotes.ts';
import { withoutSecrets } from './secrets.ts';
import { standbyNotes } from './standby.ts';
import { cacheNotes } from './warm.ts';

export type Step = Omit<Entry, 'revisions'> & { fields?: string[] };

export interface PreviewResult extends Outcome {
  steps: Step[];
  /** For a resource that does not exist, the cluster whose claims were kept. */
  resumes?: { clusterUUID?: string; claims: number };
}

function explain({ revisions: ids, ...step }: Entry, revisions: Revision[], changes: Change[]): Step {
  const [from, to] = [ids?.from, ids?.to].map((id) => revisions.find((revision) => revision.id === id)?.asked);
  if (!ids || step.pool === undefined) return step;
  const ofVolume = changes
    .map(({ field }) => field)
    .filter((field) => step.action === 'Replace' && field.startsWith(`nodePools[${step.pool}].`))
    .filter((field) => /\]\.(diskSize|persistence)/.test(field));
  return { ...step, fields: [...ofVolume, ...(from && to ? restartingFields(step.pool, from, to) : [])] };
}

function keptClaims({ claims }: Observed): PreviewResult['resumes'] {
  const kept = claims.filter(({ deleting, phase, marks }) => !deleting && (phase !== 'Pending' || marks.uuid));
  if (kept.length === 0) return undefined;
  return { clusterUUID: kept.find(({ marks }) => marks.uuid)?.marks.uuid, claims: kept.length };
}

/** An error of the preview's own requests says nothing about the manifest. */
function refusalOf(problem: Reason) {
  if (isError(problem) || /cannot (list|get) resource/.test(problem.message)) throw new Error(problem.message);
  return problem;
}

async function runPreview(
  session: Session,
  result: PreviewResult,
  resource: ClusterResource,
  given: DryRun,
  planned: DryRun[],
) {
  const { unknown } = given;
  const attached = [operationKind, snapshots];
  const context = await dryContext(session, resource, {
    attached,
    beside: given.beside,
    pruned: given.pruned,
    unknown,
  });
  const { cluster: accepted, problems, incomplete, source } = await accept(context, resource);
  const [problem] = [...incomplete, ...problems];
  if (problem) return refusalOf(problem);
  if (source) return previewAdoption(result, accepted, source, unknown);

  const status = statusOf(resource);
  const cluster = untilPromoted(atScaledSize(context, accepted, status), status);
  const record = inheritedRecord(context, cluster, recordOf(status));
  const ofRevisions = context.cache
    .ofCluster(configMaps, cluster)
    .filter((one) => one.metadata.labels?.[labels.revision]);
  const stored = inWriteOrder(ofRevisions).map(readRevision);
  const asked = stored.at(-1)?.asked ?? {};
  if (stored.length > 0 && !asked.version)
    unknown('Which nodes restart, and why: an earlier operator stored their revisions.');
  // The installation's config is not for every user to read, but what it does to a revision shows.
  context.config.openShift = asked.openShift === true;
  context.config.readNodes = !status.conditions?.some(({ type }) => type === 'ZoneAwarenessOff');
  await labelExistingClaims(context, cluster);
  await keepServices(context, cluster);
  const before = given.live && clusterSpec.safeParse(given.live.spec).data;
  const links = await previewLinks(session, cluster, status, { planned, unknown });
  const fromSecrets = withoutSecrets(session.kubernetes, stored, before, unknown, links);
  const built = await buildDesired(context, cluster, record, { fromSecrets });

  const desired = {
    ...built.desired,
    paused: built.desired.paused || isHeld(result, cluster, status),
    upgradeHold: upgradeGate(context, cluster, historyOf(context, cluster))?.hold,
    // The Jobs in flight go on, although their settings cannot be worked out here.
    worker: record.jobs.at(-1)?.worker ?? built.desired.worker,
  };
  const { fleet, note: queueNote } = await previewFleet(session, resource);
  const workloads = { ...(await observe(context, cluster, record)), fleet };
  const observed = await withPreviewedMarks(context, workloads, {
    cluster,
    status,
    revisions: built.revisions,
    unknown,
  });
  if (observed.incomplete) return observed.incomplete[0];
  if (!given.live) result.resumes = keptClaims(observed);
  const layout = await fetchLayout(session, context, cluster, observed).catch(messageOf);
  const shards = typeof layout === 'string' ? undefined : layout;
  const draft = preview(desired, observed, shards);
  const refused = new Map<string, Reason>();
  for (const pool of draft.newClaims) {
    await checkClaim(context, cluster, pool, unknown).catch((error: unknown) => {
      if (!(error instanceof ReasonError)) throw error;
      refused.set(pool, error.problem);
    });
  }
  const { entries, obstacle, moveBlocked } =
    refused.size > 0 ? preview(desired, { ...observed, refusedClaims: refused }, shards) : draft;
  const revisions = [...stored, ...built.revisions];
  result.steps = entries.map((entry) => explain(entry, revisions, result.changes));

  if (typeof layout === 'string' && entries.some((entry) => isDisruption(entry) && entry.job)) {
    unknown(
      `Where the shards are (${layout}). So not how much data moves, which index is unavailable, or whether a safety rule or an old index stops a step.`,
    );
  }
  if (entries.some(({ action }) => action === 'GrowDisk')) unknown('Whether the storage class lets volumes grow.');
  const [rotated, rotate] = [given.live, resource].map((one) => one?.metadata.annotations?.[annotations.rotateCa]);
  if (given.live && rotate !== rotated) unknown(`The steps of the rotation that ${annotations.rotateCa} asks for.`);
  if (queueNote && entries.some(({ action }) => action === 'Restart' || action === 'Replace'))
    result.notes.push(queueNote);
  result.notes.push(...(await exposeNotes({ context, kubernetes: session.kubernetes, unknown }, cluster, before)));
  if (moveBlocked) result.notes.push(moveBlocked);
  if (cluster.spec.paused) result.notes.push('The cluster is paused: nothing follows the spec until it is resumed.');
  const open = context.cache.list(operationKind).filter(({ status }) => !isFinished(status ?? {}));
  if (open.length > 0)
    unknown(`The steps of operation ${listed(open.map(({ metadata }) => metadata.name))}, which has not ended.`);
  const ignored = ignoredWarning(cluster.spec);
  if (ignored) result.notes.push(ignored);
  if (limitsStrings(cluster.spec.general.version) && securityEnabled(cluster.spec.security))
    result.notes.push(STRING_LIMIT_WARNING);
  result.notes.push(
    ...loginNotes(before, cluster.spec),
    ...cacheNotes(before, cluster.spec),
    ...remoteNotes(cluster, before, links),
    ...standbyNotes(before, accepted.spec, status),
  );
  const undeclared = undeclaredRepository(context, cluster);
  if (undeclared) result.notes.push(undeclared);
  return built.problems[0] ? refusalOf(built.problems[0]) : obstacle;
}

export async function previewCluster(session: Session, run: DryRun, planned: DryRun[]): Promise<PreviewResult> {
  const result: PreviewResult = { ...run.outcome, steps: [] };
  try {
    if (run.resource) result.refusal = await runPreview(session, result, run.resource, run, planned);
  } catch (error) {
    if (error instanceof ReasonError) result.refusal = refusalOf(error.problem);
    else if (isRejection(error)) result.refusal = stalled('Rejected', messageOf(error));
    else throw error;
  }
  return result;
}
