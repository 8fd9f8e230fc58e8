/** How a rehearsal names its copies, and how the operator knows one from a user's cluster. */
import { digest } from '../../../shared/digest.ts';
import type { Resource } from '../../../shared/kubernetes/api.ts';
import { annotations } from '../../../shared/names.ts';

export type Side = 'old' | 'new';

export interface RehearsalId {
  /** Of the OpenSearchOperation. */
  name: string;
  uid: string;
}

const infixOf = ({ uid }: RehearsalId) => `-rehearsal-${digest(uid, 6)}`;

/** It leaves room for a side within the longest name of a cluster. */
export const rehearsalName = (cluster: string, id: RehearsalId) => cluster.slice(0, 18) + infixOf(id);

export const copyName = (cluster: string, id: RehearsalId, side: Side) => `${rehearsalName(cluster, id)}-${side}`;

export const markOf = ({ name, uid }: RehearsalId) => ({ [annotations.rehearsal]: `${name}/${uid}` });

/**
 * The rehearsal that a cluster, or a claim of that cluster, belongs to. The cluster's name must agree with the
 * annotation, so that the operator never deletes a cluster that somebody has made from the manifest of a copy.
 */
export function rehearsalOf(cluster: string, { metadata }: Resource): RehearsalId | undefined {
  const [name, uid] = metadata?.annotations?.[annotations.rehearsal]?.split('/') ?? [];
  if (!name || !uid) return undefined;
  return cluster.replace(/-(old|new)$/, '').endsWith(infixOf({ name, uid })) ? { name, uid } : undefined;
}
