import { parseAllDocuments, stringify } from 'yaml';
import type { Resource } from '../../shared/kubernetes/api.ts';
import { run } from './programs.ts';

export type Named = Resource & { kind: string; metadata: { name: string } };

/** Kubernetes reads YAML 1.1, in which a bare `on` or `y` is a boolean. */
const YAML = { version: '1.1' } as const;

export const toYaml = (value: unknown) => stringify(value, { ...YAML, aliasDuplicateObjects: false, lineWidth: 0 });

export const objectsIn = (text: string) => parseAllDocuments(text, YAML).map((document) => document.toJS() as Named);

export const kustomize = (folder: string) => run('kubectl', ['kustomize', folder]);

/** The objects come from our own kustomize folders, so their kind vouches for their type. */
export const ofKind = <T>(objects: Named[], ...kinds: string[]) =>
  objects.filter(({ kind }) => kinds.includes(kind)) as (T & Named)[];
