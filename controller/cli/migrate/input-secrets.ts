/** Reads the Secrets that were given to `migrate` beside a cluster. */
import { attempt, mapValues } from 'es-toolkit';
import { get } from 'es-toolkit/compat';
import * as z from 'zod';
import type { Entry } from '../../../shared/contracts/jobs/security.ts';
import { entriesIn } from '../../security/files.ts';
import { userSecret } from '../../security/user-secret.ts';
import type { Source } from './cluster-defaults.ts';

const texts = z.record(z.string(), z.string().nullable()).nullish();
const secretManifest = z.object({
  kind: z.literal('Secret'),
  metadata: z.object({ name: z.string(), namespace: z.string().nullish() }),
  data: texts,
  stringData: texts,
});

/** A manifest without a namespace may be applied in any. */
export const mayShareNamespace = (one: unknown, other: unknown) => !one || !other || one === other;

/** The Secret that a field of `security.config` names, if the input has it and it is not encrypted. */
export function secretOf({ spec, namespace, input }: Source, field: 'securityConfigSecret' | 'adminCredentialsSecret') {
  const name = spec.security.config?.[field]?.name;
  if (!name) return undefined;
  const found = (JSON.parse(input) as unknown[])
    .flatMap((manifest) => (get(manifest, 'sops') ? [] : (secretManifest.safeParse(manifest).data ?? [])))
    .find(({ metadata }) => metadata.name === name && mayShareNamespace(namespace, metadata.namespace));
  if (!found) return undefined;
  const data = {
    ...mapValues(found.data ?? {}, (encoded) => encoded ?? ''),
    ...mapValues(found.stringData ?? {}, (text) => Buffer.from(text ?? '').toString('base64')),
  };
  return userSecret({ data }, name, field);
}

/** Whether `securityConfigSecret` replaced the image's file of this name, or `undefined` if the input does not show it. */
export function hasFile(source: Source, file: string) {
  if (!source.spec.security.config?.securityConfigSecret?.name) return false;
  const secret = secretOf(source, 'securityConfigSecret');
  return secret && !!secret.data[file]?.length;
}

/** The entries of one file of `securityConfigSecret`, or `undefined` if the input does not show them. */
export function fileOf(source: Source, file: string): Entry[] | undefined {
  if (hasFile(source, file) === false) return [];
  const secret = secretOf(source, 'securityConfigSecret');
  return secret && (attempt(() => entriesIn(secret, file))[1] ?? undefined);
}
