import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import { securityEnabled } from '../../../shared/api/cluster/security-spec.ts';
import { operationKind } from '../../../shared/api/operation/resource.ts';
import { operationSpec } from '../../../shared/api/operation/spec.ts';
import type { OperationStatus } from '../../../shared/api/operation/status.ts';
import { secrets } from '../../../shared/kubernetes/kinds.ts';
import type { Plan } from '../../../shared/planning/plan.ts';
import { listed, waiting } from '../../../shared/reason.ts';
import type { Context } from '../../runtime/context.ts';
import { cachedIn } from '../../runtime/metadata.ts';
import { secretNames } from '../../security/names.ts';
import type { Renewal } from '../../security/renewal.ts';
import { parseSecurityState, type SecurityState } from '../../security/state.ts';
import { isCopy } from '../one-off/origin.ts';
import { complete, failed, type State } from '../one-off/report.ts';
import { onlyReport, type Operation, type OperationHandler } from './handler.ts';

function refusalOf({ spec }: Operation, { authority, certificates }: SecurityState) {
  const generated = Object.values(certificates.slots).filter(({ serving }) => serving.generated);
  const supplied = 'Every certificate comes from your own Secrets. Renew them there: the nodes follow.';
  if (generated.length === 0) return failed('CertificatesSupplied', supplied);
  const ownCa = generated.some(({ serving, next }) => (next ?? serving).cas.includes(authority.cert));
  return spec.rotateCertificates?.ca && !ownCa
    ? failed('CaSupplied', 'The CA comes from your own Secret. Replace it there: the certificates follow.')
    : undefined;
}

function stateOf(operation: Operation, state: SecurityState, { record }: Plan): State {
  const { metadata, spec, status } = operation;
  const { authority, certificates } = state;
  const running = (reason: string, message: string): State => ({
    phase: 'Running',
    job: record.jobs.find((job) => job.operation === 'certificates')?.name,
    ...waiting(reason, message),
  });
  if (!authority.renewals?.includes(metadata.uid))
    return refusalOf(operation, state) ?? running('Started', 'Issuing certificates.');

  const slots = Object.entries(certificates.slots).filter(([, { serving }]) => serving.generated);
  if (!certificates.verified) return running('Verifying', 'Waiting until every node is seen to have the new files.');
  const startedAt = Date.parse(status.startTime ?? '');
  const isOld = slots.some(([, { serving }]) => (serving.generated?.issuedAt ?? 0) < startedAt);
  const isOverlapping = slots.some(([, { next, retired }]) => next ?? retired.length > 0);
  // A renewal does not wait for a rotation of the CA that it did not ask for, which may last a month.
  if (isOverlapping && (isOld || spec.rotateCertificates?.ca))
    return running('CaOverlap', "Clients may read the new CA until the time in the cluster's condition CaChanging.");
  if (isOld) return running('NotIssued', "A certificate cannot be issued. The cluster's conditions say why.");
  const ca = spec.rotateCertificates?.ca ? ', from a new CA' : '';
  return complete(`New ${listed(slots.map(([name]) => name))} certificates are in use${ca}.`);
}

/** The security controller renews once this operation is Running, and its state shows how far that has come. */
export function rotationHandler(operation: Operation, context: Context, cluster: Cluster): OperationHandler {
  if (!securityEnabled(cluster.spec.security)) {
    const message = `Cluster ${cluster.name} runs without TLS, so it has no certificates.`;
    return onlyReport(operation, failed('SecurityOff', message));
  }
  return {
    saveResults(plan) {
      const secret = cachedIn(context, secrets, cluster, secretNames(cluster.name).state);
      const state = secret && parseSecurityState(secret);
      if (state && !plan.blockedBy) return operation.report(stateOf(operation, state, plan));
      const why = plan.blockedBy ?? waiting('NotIssued', 'Waiting for the first certificates.');
      return operation.report({ phase: 'Pending', ...why });
    },
  };
}

/** What the RotateCertificates operation that is running asks for. */
export function requestedRenewal({ cache }: Context, cluster: Cluster): Renewal | undefined {
  const operations = cache.has(operationKind) ? cache.ofCluster(operationKind, cluster) : [];
  for (const { metadata, spec, status } of operations.filter((operation) => !isCopy(operation))) {
    const asked = (status as OperationStatus | undefined)?.phase === 'Running' && operationSpec.safeParse(spec).data;
    if (asked && asked.type === 'RotateCertificates')
      return { id: metadata.uid, ca: asked.rotateCertificates?.ca ?? false };
  }
  return undefined;
}
