/** The objects that would be applied together, of any kind. Nothing has validated them yet. */
import { isPlainObject, mapValues, toMerged } from 'es-toolkit';
import { get } from 'es-toolkit/compat';
import { definitions } from '../../../shared/api/crd/files.ts';
import type { Definition } from '../../../shared/api/definition.ts';
import type { Ref, Resource } from '../../../shared/kubernetes/api.ts';
import { API_VERSION, GROUP } from '../../../shared/names.ts';
import type { Manifest } from '../manifest-file.ts';
import type { Session } from '../session.ts';

export type RawObject = Record<string, unknown>;

/** A manifest of one of our kinds. */
export interface Ours extends Required<Ref> {
  definition: Definition;
  manifest: RawObject;
}

const namespaceOf = ({ namespace }: Session, object: RawObject) =>
  (object as Resource).metadata?.namespace || namespace;

export const inNamespace = (session: Session, manifests: Manifest[], namespace: string) =>
  manifests.map(({ value }) => value).filter((value) => namespaceOf(session, value) === namespace);

export const namedIn = (objects: RawObject[], kind: string, name: string) =>
  objects.findLast((object) => object.kind === kind && (object as Resource).metadata?.name === name);

export function oursIn(session: Session, manifests: Manifest[]): Ours[] {
  return manifests.flatMap(({ origin, value }) => {
    const { apiVersion, kind, metadata } = value as Resource;
    const definition = definitions.find((known) => known.kind.kind.toLowerCase() === String(kind).toLowerCase());
    if (!definition && !String(apiVersion).startsWith(`${GROUP}/`)) return [];
    if (apiVersion !== API_VERSION) {
      throw new Error(
        `${origin}: the apiVersion is ${apiVersion}, not ${API_VERSION}. "kubectl opensearch migrate" converts another operator's manifests.`,
      );
    }
    if (!definition || definition.kind.kind !== kind) {
      const advice = definition ? ` Write ${definition.kind.kind}.` : '';
      throw new Error(`${origin}: ${API_VERSION} has no kind ${kind}.${advice}`);
    }
    if (typeof metadata?.name !== 'string') throw new Error(`${origin}: metadata.name is missing.`);
    const namespace = namespaceOf(session, value);
    if (session.namespaceGiven && namespace !== session.namespace) {
      throw new Error(
        `${origin}: the manifest is for namespace ${namespace}, but the command is for ${session.namespace}.`,
      );
    }
    return [{ definition, manifest: value, name: metadata.name, namespace }];
  });
}

/** A Secret or ConfigMap as the API server would store it. One that SOPS has encrypted has no data that could be read. */
export function asStored({ stringData, ...object }: RawObject): RawObject {
  if (object.sops) return { kind: object.kind, metadata: object.metadata };
  const encoded =
    isPlainObject(stringData) && mapValues(stringData, (text) => Buffer.from(String(text)).toString('base64'));
  return encoded ? toMerged(object, { data: encoded }) : object;
}

/** The kinds from which another controller makes a Secret, and the field that names it if their own name does not. */
const SECRET_MAKERS = new Map([
  ['Certificate', 'spec.secretName'],
  ['ExternalSecret', 'spec.target.name'],
  ['SealedSecret', 'metadata.name'],
]);

export const makerOfSecret = (objects: RawObject[], name: string) =>
  objects.find((object) => {
    if (object.apiVersion === API_VERSION) return get(object, 'spec.connectionSecret.name') === name;
    const field = SECRET_MAKERS.get(String(object.kind));
    return field && (get(object, field) ?? get(object, 'metadata.name')) === name;
  })?.kind as string | undefined;
