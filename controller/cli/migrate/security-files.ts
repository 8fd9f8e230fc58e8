/** What this operator would make of `securityConfigSecret`, where that is not what the other operator made of it. */
import { attempt, compact } from 'es-toolkit';
import { CLIENT_USERS } from '../../security/client-users.ts';
import { fileKeys, readFiles } from '../../security/files.ts';
import { UnusableError, type UserSecret } from '../../security/user-secret.ts';
import type { Source } from './cluster-defaults.ts';
import { type Finding, note, refuse } from './finding.ts';
import { fileOf, secretOf } from './input-secrets.ts';

const FIELD = ['spec', 'security', 'config', 'securityConfigSecret'];

/** The other operator applied only keys that end in .yml, and mounted every key on the nodes. */
function keyNotes(secret: UserSecret) {
  const files = fileKeys(secret);
  const config = secret.data['config.yml']?.toString() ?? '';
  return Object.keys(secret.data).flatMap((key) => {
    if (files.includes(key))
      return key.endsWith('.yml') ? [] : `${key} is applied here, and the other operator skipped it`;
    return config.includes(`opensearch-security/${key}`)
      ? `config.yml names the file ${key}, which is not mounted here. Mount that key with additionalVolumes and subPath`
      : [];
  });
}

/** The other operator replaced the hashes of these two users, so files often have the demo passwords, or none. */
function hashNotes(source: Source) {
  const admin = secretOf(source, 'adminCredentialsSecret')?.data.username?.toString();
  const kept = compact([
    admin && admin !== 'admin' && 'admin',
    !source.spec.dashboards?.enable && CLIENT_USERS.dashboards,
  ]);
  return (fileOf(source, 'internal_users.yml') ?? [])
    .filter(({ path }) => kept.includes(path.join()))
    .map(
      ({ path }) =>
        `the other operator replaced the hash of ${path.join()} in internal_users.yml, and here the file's hash counts. ` +
        'Remove that user, or give it the hash of a password of your own',
    );
}

export function securityFiles(source: Source): Finding[] {
  const secret = secretOf(source, 'securityConfigSecret');
  if (!secret) {
    const why = 'the input lacks this Secret, so migrate has not checked its files. Add it to the input';
    return source.spec.security.config?.securityConfigSecret?.name ? [note(FIELD, why)] : [];
  }
  const [error] = attempt(() => readFiles(secret));
  if (error instanceof UnusableError) return [refuse(FIELD, `the cluster would not start. ${error.message}`)];
  return [...keyNotes(secret), ...hashNotes(source)].map((why) => note(FIELD, why));
}
