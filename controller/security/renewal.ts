import type { Cluster } from '../../shared/cluster/resource.ts';
import { operationKind } from '../../shared/operation/resource.ts';
import { operationSpec } from '../../shared/operation/spec.ts';
import type { OperationStatus } from '../../shared/operation/status.ts';
import type { Context } from '../manager/context.ts';
import { isCopy } from '../one-off/origin.ts';
import { createCa } from './issue.ts';
import type { Authority } from './ledger.ts';

const REMEMBERED_RENEWALS = 20;

export interface Renewal {
  id: string;
  ca: boolean;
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

/** The authority once it has taken in the renewal, which it does only once. */
export async function renewedAuthority(authority: Authority, renewal: Renewal | undefined, name: string, now: number) {
  const { renewals = [] } = authority;
  if (!renewal || renewals.includes(renewal.id)) return authority;
  return {
    ...authority,
    ...(renewal.ca && (await createCa(name, now))),
    renewals: [...renewals, renewal.id].slice(-REMEMBERED_RENEWALS),
  };
}
