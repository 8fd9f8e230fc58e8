import { sortBy } from 'es-toolkit';
import * as z from 'zod';
import { clusters } from '../../../shared/api/cluster/resource.ts';
import type { ObjectKind, ObjectResource, Rendering } from '../../../shared/api/objects/kind.ts';
import { objectKinds } from '../../../shared/api/objects/kinds.ts';
import type { Target } from '../../../shared/contracts/jobs/objects.ts';
import { digest } from '../../../shared/digest.ts';
import type { Ref, Stored } from '../../../shared/kubernetes/api.ts';
import { listed, type Reason, stalled } from '../../../shared/reason.ts';
import type { Context } from '../../runtime/context.ts';
import type { Deletion } from './deferred.ts';

const MOST_KIB = 256;

/** A resource, and what its spec asks of OpenSearch. */
export interface Declared {
  kind: ObjectKind;
  resource: Stored<ObjectResource>;
  target: Target;
  rendering?: Rendering;
  /** Changes when the object must be written again. */
  content: string;
  /** Of all that a Job is told about it, and of what the observer is. */
  bytes: { batch: number; probe: number };
  problem?: Reason;
  /** The deferred deletion that takes the place of a resource that no longer exists. */
  deferred?: Deletion;
}

const sizeOf = (value: unknown) => Buffer.byteLength(JSON.stringify(value));

export function declare(kind: ObjectKind, resource: Stored<ObjectResource>): Declared {
  const { data: rendering, error } = kind.render(resource.spec);
  const target = { type: kind.type, name: kind.nameOf(resource), compared: rendering?.compared };
  const bytes = { batch: sizeOf(rendering ?? {}) + sizeOf(target.name), probe: sizeOf(target) };
  const issues = error?.issues.map(({ path, message }) => `spec.${path.join('.')}: ${message}`) ?? [];
  if (bytes.batch > MOST_KIB * 1024) issues.push(`An object may have ${MOST_KIB} KiB as JSON`);
  const content = digest([rendering?.body, rendering?.parts, resource.spec.adoptExisting ?? false]);
  if (issues.length === 0) return { kind, resource, target, rendering, content, bytes };
  const message = `The spec is invalid. The operator applies no changes until you fix it. ${listed(issues)}.`;
  const invalid = { target: { ...target, compared: undefined }, problem: stalled('InvalidSpec', message) };
  return { kind, resource, content, bytes: { batch: 0, probe: 0 }, ...invalid };
}

/** A reconcile follows each change to anything of the cluster's, and the cache replaces an object that changes. */
const parsed = new WeakMap<object, Declared>();

/** Within one second, those that a Job has dealt with come first, so that an object keeps its owner. */
export const oldestFirst = (all: Declared[]) =>
  sortBy(all, [
    ({ resource }) => resource.metadata.creationTimestamp,
    ({ resource }) => (resource.status?.sync ? 0 : 1),
    ({ resource }) => (resource.metadata.finalizers?.length ? 0 : 1),
    ({ resource }) => resource.metadata.name,
  ]);

export function declaredFor({ cache }: Context, cluster: Required<Ref>) {
  const all = objectKinds
    .filter(({ kind }) => cache.has(kind))
    .flatMap((kind) =>
      cache.ofCluster(kind.kind, cluster).map((resource) => {
        const declared = parsed.get(resource) ?? declare(kind, resource);
        parsed.set(resource, declared);
        return declared;
      }),
    );
  return oldestFirst(all);
}

const protection = z.object({ deletionProtection: z.boolean(), objectDeletionPolicy: z.string() }).partial();

/**
 * Tells whether deleting a resource is meant to delete its object. It reads the cluster's raw spec, so that a
 * protection holds whatever else is wrong there.
 */
export function deletionRuleOf(clusterSpec: unknown) {
  const { deletionProtection, objectDeletionPolicy } = protection.parse(clusterSpec ?? {});
  return ({ resource, target }: Declared) =>
    resource.spec.deletionPolicy === 'Delete' &&
    objectDeletionPolicy !== 'Retain' &&
    !(deletionProtection && target.type === 'index');
}

export const deletionRule = ({ cache }: Context, cluster: Required<Ref>) =>
  deletionRuleOf(cache.get(clusters, cluster)?.spec);
