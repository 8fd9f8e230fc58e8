import type { Cluster } from '../../shared/cluster/resource.ts';
import type { ClusterStatus } from '../../shared/cluster/status.ts';
import { digest } from '../../shared/digest.ts';
import type { Item, Probe } from '../../shared/jobs/objects.ts';
import type { Sync } from '../../shared/objects/status.ts';
import { type Reason, waiting } from '../../shared/reason.ts';
import type { ReconcileContext } from '../manager/context.ts';
import { gatekeeper, usher } from './admission.ts';
import type { Declared } from './declared.ts';
import { driftedTickets, outcomesOf } from './mail.ts';
import { type Password, passwordOf } from './password.ts';
import { hasFinalizer } from './report.ts';

const RETRY = { firstMs: 15_000, mostMs: 900_000 };

const REMOVAL = 'removal';

export const PENDING = waiting('Pending', 'Waiting for a Job to write the object.');
const DRIFTED = waiting('Drifted', 'Somebody has changed the object in OpenSearch. A Job will put it back.');
const DELETING = waiting('Deleting', 'Waiting for a Job to delete the object.');

/** Where one resource stands in this round. */
export interface Standing extends Declared {
  sync?: Sync;
  /** Whether it should have our finalizer. */
  held: boolean;
  /** Why it is not ready. */
  reason?: Reason;
  /** What a Job would be asked, and whether that is worth a Job now. */
  item?: Item;
  due?: boolean;
  probe?: Probe;
}

interface Facts extends Password {
  sync?: Sync;
  ticket: string;
  drifted: boolean;
  /** Deleting the resource is meant to delete the object. */
  deletes: boolean;
}

const isRetryDue = ({ failure, failures, at }: Sync) =>
  !!failure && Date.now() >= Date.parse(at) + Math.min(RETRY.firstMs * 2 ** (failures - 1), RETRY.mostMs);

const itemOf = ({ target, resource, rendering }: Declared, { ticket, sync }: Facts, revision: string): Item => ({
  ...target,
  ticket,
  revision,
  owner: resource.metadata.name,
  owned: sync?.owned ?? false,
  adopt: resource.spec.adoptExisting ?? false,
  parts: rendering?.parts ?? [],
});

function leaving(declared: Declared, facts: Facts): Standing {
  const { sync, deletes } = facts;
  const last = sync?.revision === REMOVAL ? sync : undefined;
  if (!deletes || !hasFinalizer(declared.resource) || (last && !last.failure))
    return { ...declared, sync, held: false };
  const item = itemOf(declared, facts, REMOVAL);
  return { ...declared, sync, held: true, item, due: !last || isRetryDue(last), reason: last?.failure ?? DELETING };
}

function staying(declared: Declared, facts: Facts): Standing {
  const { sync, ticket, drifted, deletes, password, version, problem } = facts;
  const { resource, rendering, target, content } = declared;
  if (problem) return { ...declared, sync, held: deletes && hasFinalizer(resource), reason: problem };
  const revision = digest([content, version]);
  const last = sync?.revision === revision ? sync : undefined;
  return {
    ...declared,
    sync,
    held: deletes,
    reason: last ? (last.failure ?? (drifted ? DRIFTED : undefined)) : PENDING,
    item: { ...itemOf(declared, facts, revision), body: { ...rendering?.body, ...(password && { password }) } },
    due: !last || drifted || isRetryDue(last),
    probe: last?.mark === undefined ? undefined : { ...target, ticket, mark: last.mark },
  };
}

export async function standingsOf(context: ReconcileContext, cluster: Cluster, status: ClusterStatus, all: Declared[]) {
  const passwords = await Promise.all(
    all.map(({ rendering }) => passwordOf(context, cluster, rendering?.passwordFrom)),
  );
  const outcomeOf = outcomesOf(context, cluster, status.clusterUUID);
  const drifted = driftedTickets(context, cluster, status.record?.jobs ?? []);
  const [barOf, lackOfRoomFor] = [gatekeeper(context, cluster), usher()];
  // A cluster that has not formed holds nothing of ours.
  const clusterDeletes = status.clusterUUID !== undefined && cluster.spec.objectDeletionPolicy === 'Delete';

  return all.map((declared, position) => {
    const { metadata, spec } = declared.resource;
    const outcome = outcomeOf(declared.resource);
    const bar = barOf(declared);
    const deletes = clusterDeletes && spec.deletionPolicy === 'Delete' && !bar;
    const facts = { ...passwords[position], ...outcome, drifted: drifted.has(outcome.ticket), deletes };
    if (metadata.deletionTimestamp) return leaving(declared, facts);
    return staying(declared, {
      ...facts,
      problem: bar ?? declared.problem ?? lackOfRoomFor(declared) ?? facts.problem,
    });
  });
}
