/** Converts what all kinds share: the API group, and the metadata that an export from a live cluster carries. */
import { isPlainObject } from 'es-toolkit';
import { get } from 'es-toolkit/compat';
import { API_VERSION } from '../../../shared/names.ts';
import type { Manifest } from '../manifest-file.ts';
import { type Finding, type Path, refuse, remove, set } from './finding.ts';

export const OLDER_API = 'opensearch.opster.io/v1';
export const THEIR_APIS = ['opensearch.org/v1', OLDER_API];

const SERVER_FIELDS = [
  'uid',
  'resourceVersion',
  'generation',
  'creationTimestamp',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
  'managedFields',
  'selfLink',
];

const KNOWN = ['apiVersion', 'kind', 'metadata', 'spec', 'status'];
const METADATA = ['name', 'generateName', 'namespace', 'labels', 'annotations', 'finalizers', 'ownerReferences'];

const unknownFields = (object: unknown, path: Path, known: string[]) =>
  Object.keys(isPlainObject(object) ? object : {})
    .filter((key) => !known.includes(key))
    .map((key) => refuse([...path, key], 'no field has that name. Check its spelling and indentation.'));

const emptyKeys = (object: unknown, path: Path): Finding[] =>
  Object.entries<unknown>(isPlainObject(object) ? object : {}).flatMap(([key, value]) =>
    value === null ? remove([...path, key]) : [],
  );

const LEFT_OUT: [Path, string?][] = [
  [['status']],
  ...SERVER_FIELDS.map((field): [Path] => [['metadata', field]]),
  [['metadata', 'annotations', 'kubectl.kubernetes.io/last-applied-configuration']],
  [['metadata', 'finalizers'], 'nothing would take them off the new resource'],
  [['metadata', 'ownerReferences'], "the new resource would be deleted with the old one's owner"],
];

export function envelope({ value }: Manifest): Finding[] {
  const name: unknown = get(value, 'metadata.name');
  return [
    set(['apiVersion'], API_VERSION),
    ...LEFT_OUT.filter(([path]) => get(value, path) !== undefined).map(([path, why]) => remove(path, why)),
    ...[['metadata'], ['metadata', 'labels'], ['metadata', 'annotations']].flatMap((path) =>
      emptyKeys(get(value, path), path),
    ),
    ...unknownFields(value, [], KNOWN),
    ...unknownFields(value.metadata, ['metadata'], [...METADATA, ...SERVER_FIELDS]),
    ...(name && typeof name === 'string' ? [] : [refuse(['metadata', 'name'], 'is needed, as a string')]),
  ];
}
