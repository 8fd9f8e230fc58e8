/** The operator's own checks of declared objects, over the resources that would exist after the apply. */
import { uniq, unionBy } from 'es-toolkit';
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import type { ObjectResource } from '../../../shared/api/objects/kind.ts';
import { objectKinds } from '../../../shared/api/objects/kinds.ts';
import { hasStatus, type Stored } from '../../../shared/kubernetes/api.ts';
import { type Secret, secrets } from '../../../shared/kubernetes/kinds.ts';
import { listed } from '../../../shared/reason.ts';
import { limitCheck, ownershipCheck } from '../../resources/objects/admission.ts';
import { declare, type Declared, oldestFirst } from '../../resources/objects/declared.ts';
import { readPassword } from '../../security/accounts.ts';
import { defaultAdminName } from '../../security/names.ts';
import { UnusableError, userSecret } from '../../security/user-secret.ts';
import { listReferring, type Session } from '../session.ts';
import { asStored, namedIn } from './applied.ts';
import { connectionPreview } from './connections.ts';
import type { DryRun } from './dry-run.ts';
import { peekSecret } from './followed.ts';
import type { ResourceResult } from './resources.ts';

async function passwordProblem(session: Session, cluster: Cluster, run: DryRun, { rendering }: Declared) {
  const from = rendering?.passwordFrom;
  if (!from) return undefined;
  const given = namedIn(run.beside, secrets.kind, from.name);
  const ref = { name: from.name, namespace: run.namespace };
  const found: Secret | undefined = given ? asStored(given) : await peekSecret(session, ref, cluster.name, run);
  try {
    const secret = userSecret(found, from.name, 'spec.passwordFrom');
    if (found?.data) readPassword(secret, from.key);
    return undefined;
  } catch (error) {
    if (!(error instanceof UnusableError)) throw error;
    if (!from.optional) return error.problem;
    return void run.outcome.notes.push(error.problem.message);
  }
}

/** Puts what the operator would refuse into each run's outcome. */
export async function checkObjects(session: Session, cluster: Cluster, runs: DryRun[], pruned: ResourceResult[]) {
  const planned = new Map<Declared, DryRun>();
  const all: Declared[] = [];
  for (const kind of objectKinds.filter((one) => runs.some(({ definition }) => definition === one))) {
    const ofKind = runs.filter(({ definition }) => definition === kind);
    for (const run of ofKind) planned.set(declare(kind, run.resource as Stored<ObjectResource>), run);
    const stored = await listReferring(session, kind.kind, { metadata: cluster }).catch((error: unknown) => {
      if (!hasStatus(error, 403)) throw error;
      ofKind[0]?.unknown(`Whether another ${kind.kind.kind} declares the same name: you may not list them.`);
      return [];
    });
    const isPruned = (name: string) =>
      pruned.some((one) => one.kind === kind.kind.kind && one.namespace === cluster.namespace && one.name === name);
    const kept = stored.filter(({ metadata }) => !metadata.deletionTimestamp && !isPruned(metadata.name));
    all.push(...kept.map((resource) => declare(kind, resource)));
  }
  // Any other reserved name is in a Secret.
  const isNamedInSecret = cluster.spec.security.config?.adminCredentialsSecret?.name;
  const reserved = isNamedInSecret ? [] : [`internal_users/${defaultAdminName(cluster.spec)}`];
  const [isForbidden, isOverLimit] = [ownershipCheck(cluster, new Set(reserved)), limitCheck()];
  const previewConnection = connectionPreview(session, cluster);
  const idOf = ({ kind, resource }: Declared) => `${kind.type}/${resource.metadata.name}`;
  for (const declared of oldestFirst(unionBy([...planned.keys()].reverse(), all, idOf))) {
    const problem = isForbidden(declared) ?? declared.problem ?? isOverLimit(declared);
    const run = planned.get(declared);
    if (!run) continue;
    run.outcome.refusal =
      problem ?? (await passwordProblem(session, cluster, run, declared)) ?? (await previewConnection(run, declared));
    const ignored = uniq(declared.rendering?.ignored ?? []);
    if (ignored.length > 0) run.outcome.notes.push(`These fields have no effect: ${listed(ignored)}.`);
  }
}
