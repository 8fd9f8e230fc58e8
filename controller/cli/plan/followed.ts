/** The Secrets and ConfigMaps that a resource names, as they would be after the apply. */
import { isEqual, isPlainObject, pick, uniqWith } from 'es-toolkit';
import { referenceFields } from '../../../shared/api/crd/references.ts';
import { hasStatus, type Ref, type Resource } from '../../../shared/kubernetes/api.ts';
import { pathOf } from '../../../shared/kubernetes/client.ts';
import { configMaps, secrets } from '../../../shared/kubernetes/kinds.ts';
import { clusterLabels } from '../../../shared/names.ts';
import { HIDDEN } from '../redact.ts';
import { type Session, textOf } from '../session.ts';
import { asStored, makerOfSecret, namedIn, type Ours, type RawObject } from './applied.ts';
import type { Change } from './changes.ts';

export interface Surroundings {
  /** The objects of the namespace that would be applied together. */
  beside: RawObject[];
  /** The stored Secrets and ConfigMaps that pruning would delete, as `Kind/name`. */
  pruned?: string[];
  /** Told of what could not be found out. */
  unknown: (what: string) => void;
}

/** The API server sends none of the Secret's data. */
export async function secretMetadata({ stream }: Session, ref: Ref) {
  const accept = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1';
  const reply = await textOf(stream({ method: 'GET', path: pathOf(secrets, ref), accept }));
  return (JSON.parse(reply) as Resource).metadata ?? {};
}

/** Only whether a stored Secret exists, and whose it is. */
export async function peekSecret(
  session: Session,
  ref: Ref,
  cluster: string,
  { beside, pruned, unknown }: Surroundings,
) {
  if (pruned?.includes(`${secrets.kind}/${ref.name}`)) return undefined;
  try {
    const metadata = await secretMetadata(session, ref);
    return { kind: secrets.kind, metadata: { ...ref, ...pick(metadata, ['labels', 'ownerReferences']) } };
  } catch (error) {
    if (hasStatus(error, 404)) {
      const maker = makerOfSecret(beside, ref.name);
      if (maker) unknown(`What Secret "${ref.name}" will hold: it is yet to be made from its ${maker}.`);
      return maker ? { kind: secrets.kind, metadata: ref } : undefined;
    }
    if (!hasStatus(error, 403)) throw error;
    unknown(`Whether Secret "${ref.name}" exists: you may not read it. It is taken to exist.`);
    return { kind: secrets.kind, metadata: { ...ref, labels: clusterLabels(cluster) } };
  }
}

function valuesAt(value: unknown, path: string[]): unknown[] {
  if (Array.isArray(value)) return value.flatMap((item) => valuesAt(item, path));
  const [key, ...rest] = path;
  if (key === undefined) return [value];
  return isPlainObject(value) ? valuesAt(value[key], rest) : [];
}

/** Which of the Secrets and ConfigMaps that it names would get other data. Only those among the manifests are read. */
export async function changedData({ kubernetes }: Session, ours: Ours, { beside, unknown }: Surroundings) {
  const named = referenceFields(ours.definition).flatMap(({ target, path }) =>
    valuesAt(ours.manifest, path).map((name) => ({ target, name: String(name) })),
  );
  const changes: Change[] = [];
  for (const { target, name } of uniqWith(named, isEqual)) {
    const kind = [secrets, configMaps].find((one) => one.kind === target);
    const given = kind && namedIn(beside, target, name);
    if (!given) continue;
    const dataOf = (object: object) => pick(object as RawObject, ['data', 'binaryData']);
    const data = dataOf(asStored(given));
    if (given.sops) unknown(`Whether ${target} "${name}" changes: its manifest is encrypted.`);
    if (isEqual(data, {})) continue;
    const live = await kubernetes.get<Resource>(kind, { name, namespace: ours.namespace }).catch((error: unknown) => {
      if (!hasStatus(error, 403)) throw error;
      unknown(`Whether ${target} "${name}" changes: you may not read it.`);
    });
    if (live && !isEqual(dataOf(live), data))
      changes.push({ field: `the data of ${target} ${name}`, from: HIDDEN, to: HIDDEN });
  }
  return changes;
}
