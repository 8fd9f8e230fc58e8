/** Asks the API server what `kubectl apply` would store: its defaults, its refusals and other people's fields. */
import { isPlainObject, mapValues, omit, pick, union } from 'es-toolkit';
import { hasStatus, type Kind, type Ref, type Resource, type Stored } from '../../../shared/kubernetes/api.ts';
import { collection, pathOf } from '../../../shared/kubernetes/client.ts';
import { messageOf } from '../../../shared/logging.ts';
import { annotations, LAST_APPLIED } from '../../../shared/names.ts';
import { type Reason, stalled } from '../../../shared/reason.ts';
import { createScrubber } from '../redact.ts';
import { textOf, type Session } from '../session.ts';
import type { Ours, RawObject } from './applied.ts';
import { type Change, changesOf } from './changes.ts';
import { changedData, type Surroundings } from './followed.ts';

export type StoredResource = Stored<Resource & { spec: RawObject }>;

/** What `plan` says of a resource of any kind. */
export interface Outcome extends Required<Ref> {
  exists: boolean;
  changes: Change[];
  /** What data it deletes or replaces. */
  deletes?: string;
  /** Where it would stop. The steps before it would still run. */
  refusal?: Reason;
  notes: string[];
  /** What could not be found out. */
  unknown: string[];
}

export interface DryRun extends Ours, Surroundings {
  live?: StoredResource;
  /** What would be stored. It is absent if the API server refuses the manifest. */
  resource?: StoredResource;
  outcome: Outcome;
}

/** A merge patch that also removes what the last `kubectl apply` set and this manifest leaves out. */
function withRemovals(manifest: unknown, last: unknown): unknown {
  if (!isPlainObject(manifest) || !isPlainObject(last)) return manifest;
  const keys = union(Object.keys(manifest), Object.keys(last));
  return Object.fromEntries(
    keys.map((key) => [key, Object.hasOwn(manifest, key) ? withRemovals(manifest[key], last[key]) : null]),
  );
}

/** A manager that owns a required field by server-side apply, such as Flux, would apply this manifest too. */
const serverSideManager = ({ metadata }: StoredResource) =>
  metadata.managedFields?.find(
    ({ operation, fieldsV1 }) =>
      operation === 'Apply' && /"f:(nodePools|opensearchCluster)"/.test(JSON.stringify(fieldsV1)),
  )?.manager;

function requestOf(kind: Kind<Resource>, manifest: RawObject, ref: Required<Ref>, live?: StoredResource) {
  if (!live) return { method: 'POST', path: collection(kind, ref.namespace), body: manifest } as const;
  const patch = { method: 'PATCH', path: pathOf(kind, ref) } as const;
  const fieldManager = serverSideManager(live);
  if (fieldManager) {
    const query = { fieldManager, force: true };
    return { ...patch, query, contentType: 'application/apply-patch+yaml', body: manifest };
  }
  const last = JSON.parse(live.metadata.annotations?.[LAST_APPLIED] ?? '{}') as RawObject;
  const body = mapValues(manifest, (value, key) => (key === 'spec' ? withRemovals(value, last.spec) : value));
  return { ...patch, contentType: 'application/merge-patch+json', body };
}

/** A refusal of the manifest itself, and not of the person who asks. */
export const isRejection = (error: unknown) =>
  hasStatus(error, 400, 422) ||
  (hasStatus(error, 403) && /ValidatingAdmissionPolicy|webhook|quota/.test(error.message));

/** The API server quotes the value that it refuses, and for an unknown field the whole patched object. */
export function refusalRedactor(manifests: RawObject[]) {
  const { redact, scrub } = createScrubber();
  redact(manifests);
  return <T extends Outcome>({ refusal, ...outcome }: T) => ({
    ...outcome,
    refusal: refusal && { ...refusal, message: scrub(refusal.message.replace(/^.*(?=strict decoding error: )/s, '')) },
  });
}

/** The annotations with which a user gives data up. */
const CONSENTS = {
  [annotations.acceptCollapse]: 'Retention may delete the last backups of the data that later backups lack.',
  [annotations.acceptDataLoss]: 'The lost index is created again, empty.',
};

function compare(live: StoredResource, resource: StoredResource) {
  const acting = ({ metadata }: StoredResource) =>
    pick(metadata.annotations ?? {}, [...Object.keys(CONSENTS), annotations.rotateCa, annotations.rotatePassword]);
  const [was, is] = [acting(live), acting(resource)];
  const [, deletes] = Object.entries(CONSENTS).find(([key]) => is[key] && is[key] !== was[key]) ?? [];
  return { changes: [...changesOf(live.spec, resource.spec), ...changesOf(was, is, 'metadata.annotations')], deletes };
}

/** Helm 3 keeps what it last applied in a Secret of its own. */
const hidesRemovals = (live: StoredResource) =>
  !!live.metadata.annotations?.['meta.helm.sh/release-name'] && !serverSideManager(live);

/** `makesNamespace` tells whether the resource's Namespace is among the manifests. */
export async function dryRun(
  session: Session,
  ours: Ours,
  around: Omit<Surroundings, 'unknown'>,
  makesNamespace: boolean,
): Promise<DryRun> {
  const { name, namespace, definition } = ours;
  const manifest = omit(ours.manifest, ['status']);
  const live = (await session.kubernetes.get<Resource>(definition.kind, { name, namespace })) as
    StoredResource | undefined;
  const outcome: Outcome = { name, namespace, exists: !!live, changes: [], notes: [], unknown: [] };
  const unknown = (what: string) => void (outcome.unknown.includes(what) || outcome.unknown.push(what));
  const run = { ...ours, ...around, unknown, live, outcome };
  const request = requestOf(definition.kind, manifest, { name, namespace }, live);
  const query = { ...('query' in request && request.query), dryRun: 'All', fieldValidation: 'Strict' };
  try {
    const resource = JSON.parse(await textOf(session.stream({ ...request, query }))) as StoredResource;
    if (live) {
      Object.assign(outcome, compare(live, resource));
      outcome.changes.push(...(await changedData(session, ours, run)));
      if (hidesRemovals(live))
        unknown('Which fields the manifest removes: Helm does not record in the resource what it has set.');
    }
    return { ...run, resource };
  } catch (error) {
    if (isRejection(error)) {
      outcome.refusal = stalled('Rejected', messageOf(error));
      return run;
    }
    if (!makesNamespace || !hasStatus(error, 404) || !error.message.includes(`namespaces "${namespace}"`)) throw error;
    unknown(`Whether the API server accepts the manifest: namespace ${namespace} does not exist yet.`);
    const assigned = { namespace, uid: 'new', generation: 1, creationTimestamp: new Date().toISOString() };
    const metadata = { ...(manifest.metadata as object), ...assigned };
    return { ...run, resource: { spec: {}, ...manifest, metadata } as unknown as StoredResource };
  }
}
