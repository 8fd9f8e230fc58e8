import { intersectionBy, partition } from 'es-toolkit';
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import type { ClusterStatus } from '../../../shared/api/cluster/status.ts';
import type { Sync } from '../../../shared/api/objects/status.ts';
import { type Item, type Probe, targetId } from '../../../shared/contracts/jobs/objects.ts';
import { digest } from '../../../shared/digest.ts';
import { secrets } from '../../../shared/kubernetes/kinds.ts';
import { annotations } from '../../../shared/names.ts';
import { type Reason, waiting } from '../../../shared/reason.ts';
import type { ReconcileContext } from '../../runtime/context.ts';
import { readPassword } from '../../security/accounts.ts';
import { UnusableError, userSecret } from '../../security/user-secret.ts';
import { configuredEntries, limitCheck, ownershipCheck } from './admission.ts';
import { type Declared, deletionRule } from './declared.ts';
import { type Generated, generatedPasswords } from './generated-passwords.ts';
import { hasFinalizer } from './report.ts';
import { precedesRestore, revisionSuffix } from './restores.ts';
import { observerReports, outcomesOf } from './results.ts';

const RETRY = { firstMs: 15_000, mostMs: 900_000 };

/** A GitOps tool may prune a renamed resource before it applies the new one, which has this long to arrive. */
const SUCCESSOR_MS = 10_000;

const REMOVAL = 'removal';

/** The mark of an object that exists, when none of its fields is compared. */
const EXISTS = digest([[]]);

const ABSENT = digest([]);

const PENDING = waiting('Pending', 'Waiting for a Job to write the object.');
const DRIFTED = waiting('Drifted', 'Somebody has changed the object in OpenSearch. A Job will put it back.');
export const DELETING = waiting('Deleting', 'Waiting for a Job to delete the object.');
const KEPT = waiting('Kept', 'Its data is kept. Declare it again, or delete it in OpenSearch.');

/** The state of one resource in this reconcile. */
export interface ObjectState extends Declared {
  sync?: Sync;
  /** Whether it should have our finalizer. */
  held: boolean;
  /** Why it is not ready. */
  reason?: Reason;
  /** What a Job would be asked, and whether that is worth a Job now. */
  item?: Item;
  due?: boolean;
  probe?: Probe;
  /** The resource is not deleted, has a valid spec, and is the one that may write its object. */
  admitted?: boolean;
  /** A user's password, once a Job has found that OpenSearch has it. */
  login?: Login;
  /** A Job has deleted the object. */
  removed?: boolean;
  /** Absent where the Secrets were not looked at, so that the status keeps its `binding`. */
  connection?: { binding?: { name: string }; warning?: string; passwordsOff?: boolean };
}

export interface Login {
  password: string;
  /** Only of a generated password: the rotation that it answers. */
  request?: string;
}

interface Password extends Partial<Login> {
  /** Why a generated password is not yet replaced. The user is still written. */
  postponed?: Reason;
  /** Changes with the password. The Secret's UID is its key, so only a reader of the Secret could test a guess. */
  version?: string;
  problem?: Reason;
}

async function passwordOf(context: ReconcileContext, namespace: string, { rendering }: Declared): Promise<Password> {
  const from = rendering?.passwordFrom;
  if (!from) return {};
  const secret = await context.follow(secrets, { name: from.name, namespace });
  try {
    const password = readPassword(userSecret(secret, from.name, 'spec.passwordFrom'), from.key);
    return { password, version: digest([secret?.metadata.uid, password]) };
  } catch (error) {
    if (!(error instanceof UnusableError)) throw error;
    return { problem: { ...error.problem, stalled: !from.optional || undefined } };
  }
}

/** The password is random, so its digest gives nothing to guess at, and stays the same when its Secret is restored. */
function ofGenerated({ password, request, problem }: Generated): Password {
  return password ? { password, request, version: digest([password]), postponed: problem } : { problem };
}

interface Facts extends Password {
  sync?: Sync;
  ticket: string;
  drifted: boolean;
  owned: boolean;
  /** Deleting the resource is meant to delete the object. */
  deletes: boolean;
  /** What the last restore adds to the revision. */
  suffix: string;
  precedesRestore: boolean;
}

const isRetryDue = ({ failure, failures, at }: Sync) =>
  !!failure && Date.now() >= Date.parse(at) + Math.min(RETRY.firstMs * 2 ** (failures - 1), RETRY.mostMs);

const itemOf = ({ target, resource, rendering }: Declared, { ticket, owned }: Facts, revision: string): Item => ({
  ...target,
  ticket,
  revision,
  owner: resource.metadata.name,
  owned,
  adopt: resource.spec.adoptExisting ?? false,
  parts: rendering?.parts ?? [],
});

/** Whether a binding that has yet to be written names a member of this one. */
const sharesMember = ({ target, rendering }: Declared, other: ObjectState) =>
  target.type === 'binding' &&
  other.target.type === 'binding' &&
  other.reason === PENDING &&
  intersectionBy(rendering?.parts ?? [], other.rendering?.parts ?? [], (part) => JSON.stringify(part)).length > 0;

function stateOfDeleted(declared: Declared, facts: Facts, remaining: ObjectState[]): ObjectState {
  const { resource, target, deferred } = declared;
  const { sync, ticket, drifted, deletes } = facts;
  const released = { ...declared, sync, held: false };
  const held = { ...released, held: true };
  const last = sync?.revision === REMOVAL ? sync : undefined;
  const keepsData = deferred !== undefined && target.type === 'index';
  if (last && !last.failure) return { ...released, removed: hasFinalizer(resource) };
  if (!(deletes || keepsData) || !hasFinalizer(resource)) return released;

  const successor = remaining.find((other) => other.target.type === target.type && other.target.name === target.name);
  if (successor) {
    const { spec, metadata } = successor.resource;
    if (successor.sync ?? spec.deletionPolicy === 'Retain') return released;
    // Until a Job has dealt with the successor, deleting that one too would leave the object behind.
    return { ...held, reason: waiting('Deleting', `Waiting for "${metadata.name}" to take the object over.`) };
  }
  if (keepsData) {
    return drifted ? released : { ...held, reason: KEPT, probe: { ...target, compared: [], ticket, mark: EXISTS } };
  }

  const waits =
    Date.now() < Date.parse(resource.metadata.deletionTimestamp ?? '') + SUCCESSOR_MS ||
    remaining.some((other) => sharesMember(declared, other));
  const due = !waits && (!last || isRetryDue(last));
  return { ...held, item: itemOf(declared, facts, REMOVAL), due, reason: last?.failure ?? DELETING };
}

/** A status that is older than `createdAt` still shows whether the index has existed. */
function createdAtOf({ target }: Declared, sync: Sync | undefined) {
  if (target.type !== 'index' || !sync?.owned) return undefined;
  return sync.createdAt ?? ((sync.mark ?? ABSENT) === ABSENT ? undefined : 'unknown');
}

function stateOfPresent(declared: Declared, facts: Facts): ObjectState {
  const { sync, ticket, drifted, deletes, password, request, version, problem, postponed } = facts;
  const { resource, rendering, target, content } = declared;
  if (problem) return { ...declared, sync, held: deletes && hasFinalizer(resource), reason: problem };
  const acceptedLoss = resource.metadata.annotations?.[annotations.acceptDataLoss];
  // The prefix shows that a Job has written this password, even if the rest of the spec has been edited since.
  const prefix = rendering?.connectionSecret ? `${version}-` : '';
  const revision = prefix + digest([content, version ?? acceptedLoss]) + facts.suffix;
  const last = sync?.revision === revision ? sync : undefined;
  // Once a resource has been told that the object is not its own, only `adoptExisting` changes that.
  const inherit = sync?.failure?.reason !== 'AlreadyExists';
  const watched = last?.failure ? undefined : last?.createdAt;
  const isWritten = prefix ? sync?.revision.startsWith(prefix) && sync.revision.endsWith(facts.suffix) : last;
  const works = isWritten && !sync?.failure && !drifted;
  return {
    ...declared,
    sync,
    held: deletes,
    reason: last ? (last.failure ?? (drifted ? DRIFTED : postponed)) : PENDING,
    login: password && works ? { password, request } : undefined,
    item: {
      ...itemOf(declared, facts, revision),
      body: { ...rendering?.body, ...(password && { password }) },
      inherit,
      restored: (inherit && facts.precedesRestore) || undefined,
      createdAt: createdAtOf(declared, sync),
      acceptedLoss,
    },
    due: !last || drifted || isRetryDue(last),
    probe: last?.mark === undefined ? undefined : { ...target, ticket, mark: last.mark, createdAt: watched },
  };
}

export async function statesOf(context: ReconcileContext, cluster: Cluster, status: ClusterStatus, all: Declared[]) {
  const [deleted, present] = partition(all, ({ resource }) => resource.metadata.deletionTimestamp !== undefined);
  const passwords = await Promise.all(present.map((declared) => passwordOf(context, cluster.namespace, declared)));
  const outcomeOf = outcomesOf(context, cluster, status.clusterUUID);
  const { drifted, dates } = observerReports(context, cluster, status.record?.jobs ?? []);
  const isMeantToDelete = deletionRule(context, cluster);
  const passedOn = new Set(
    deleted.filter(({ resource }) => outcomeOf(resource).sync?.owned).map(({ target }) => targetId(target)),
  );

  function factsOf(declared: Declared, refusal: Reason | undefined): Facts {
    const { sync, ticket } = outcomeOf(declared.resource);
    const createdAt = sync?.owned && !sync.failure && !sync.createdAt && dates.get(ticket);
    return {
      sync: createdAt ? { ...sync, createdAt } : sync,
      ticket,
      drifted: drifted.has(ticket),
      owned: sync?.owned === true || passedOn.has(targetId(declared.target)),
      // A cluster that has not formed holds nothing of ours.
      deletes: status.clusterUUID !== undefined && isMeantToDelete(declared) && !refusal,
      suffix: revisionSuffix(status, declared.target.type),
      precedesRestore: precedesRestore(cluster, status, declared),
    };
  }

  const configured = configuredEntries(context, cluster);
  const [checkOwnership, checkLimit] = [ownershipCheck(cluster, configured), limitCheck()];
  const checked = present.map((declared) => {
    const refusal = checkOwnership(declared);
    return { declared, refusal, obstacle: refusal ?? declared.problem ?? checkLimit(declared) };
  });
  const admitted = checked.filter(({ obstacle }) => !obstacle).map(({ declared }) => declared);
  const generated = await generatedPasswords(context, cluster, admitted);
  const remaining = checked.map(({ declared, refusal, obstacle }, position): ObjectState => {
    const own = generated.get(declared);
    const password = own ? ofGenerated(own) : passwords[position];
    const facts = { ...password, ...factsOf(declared, refusal), problem: obstacle ?? password?.problem };
    return { ...stateOfPresent(declared, facts), admitted: !obstacle };
  });
  // A deleted resource stands in the way of no successor, and one that we have released stands in the way of nothing.
  const checkDeleted = ownershipCheck(cluster, configured);
  const ofDeleted = deleted.map((declared) => {
    const refusal = hasFinalizer(declared.resource) ? checkDeleted(declared) : undefined;
    return stateOfDeleted(declared, factsOf(declared, refusal), remaining);
  });
  return [...remaining, ...ofDeleted];
}
