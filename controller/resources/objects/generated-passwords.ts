/**
 * A generated password is stored before any Job has it, and reaches the connection Secret only after that Job. So it
 * needs a place of its own: one Secret for each cluster, in which a user is known by its name in OpenSearch.
 */
import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import { parseJson } from '../../../shared/json.ts';
import { secrets } from '../../../shared/kubernetes/kinds.ts';
import { annotations, userPasswordsName } from '../../../shared/names.ts';
import { type Reason, stalled } from '../../../shared/reason.ts';
import { problemIn } from '../../../shared/reconcile/errors.ts';
import type { ReconcileContext } from '../../runtime/context.ts';
import { type Found, openStore } from '../../security/store.ts';
import { secretNameCheck, trialSecret, userOf, valueIn } from './connection-secrets.ts';
import type { Declared } from './declared.ts';

const KEY = 'passwords.json';

/** `request` is the value of the annotation `rotatePassword` that the password answers, or empty. */
const entry = z.object({ user: z.string(), password: z.string().min(1), request: z.string() });
type Entry = z.infer<typeof entry>;

export interface Generated extends Partial<Entry> {
  /** Why the user has no password, or keeps one that is to be replaced. */
  problem?: Reason;
}

const entriesIn = (secret: Found) =>
  new Map((parseJson(z.array(entry), valueIn(secret, KEY)) ?? []).map((one) => [one.user, one]));

const contentOf = (cluster: Cluster, entries: Map<string, Entry>) => ({
  name: userPasswordsName(cluster.name),
  files: { [KEY]: JSON.stringify([...entries.values()]) },
});

/** If the passwords are lost, or were left out of a backup, an application keeps the one that it has. */
function recovered(cluster: Cluster, user: string, secret: Found) {
  if (!secret || userOf(cluster, secret) !== user) return undefined;
  const request = secret.metadata.annotations?.[annotations.rotatePassword];
  return entry.safeParse({ user, password: valueIn(secret, 'password'), request }).data;
}

/** Stores a password for each of these users that needs one. `admitted` are the objects that a Job may write. */
export async function generatedPasswords(context: ReconcileContext, cluster: Cluster, admitted: Declared[]) {
  const results = new Map<Declared, Generated>();
  const connected = admitted.filter(({ rendering }) => rendering?.connectionSecret);
  if (connected.every(({ rendering }) => rendering?.passwordFrom)) return results;
  const store = openStore(context, cluster);
  const live = await store.find(userPasswordsName(cluster.name));
  const stored = entriesIn(store.isForeign(live) ? undefined : live);
  const checkName = secretNameCheck(cluster);
  const changed = new Map<Declared, Entry>();

  for (const declared of connected) {
    const { target, rendering, resource } = declared;
    const name = rendering?.connectionSecret?.name ?? '';
    const secret = await store.find(name);
    const taken = checkName(declared, name, secret);
    if (rendering?.passwordFrom) continue;
    const known = stored.get(target.name) ?? recovered(cluster, target.name, secret);
    const request = resource.metadata.annotations?.[annotations.rotatePassword] || (known?.request ?? '');
    results.set(declared, { ...known });
    if (known?.request === request) {
      if (!stored.has(target.name)) changed.set(declared, known);
      continue;
    }
    // A new password that no Secret can show would lock out an application that logs in with the present one.
    const trial = () => context.kubernetes.dryRun(secrets, trialSecret(cluster, name, target.name));
    const problem = taken ?? (secret ? undefined : await problemIn(trial));
    if (problem) results.set(declared, { ...known, problem });
    else changed.set(declared, { user: target.name, password: randomBytes(24).toString('base64url'), request });
  }
  if (changed.size === 0) return results;

  for (const one of changed.values()) stored.set(one.user, one);
  const content = contentOf(cluster, stored);
  const problem = store.isForeign(live)
    ? stalled('SecretNameTaken', `The operator needs the name of Secret "${content.name}". Remove it.`)
    : await problemIn(() => store.write(live, content));
  for (const [declared, one] of changed) results.set(declared, problem ? { ...results.get(declared), problem } : one);
  return results;
}

/** A user of the same name that is declared later must not get the old password back. */
export async function forgetPasswords(context: ReconcileContext, cluster: Cluster, users: string[]) {
  const store = openStore(context, cluster);
  const live = context.cache.get(secrets, { name: userPasswordsName(cluster.name), namespace: cluster.namespace });
  if (users.length === 0 || store.isForeign(live)) return;
  const entries = entriesIn(live);
  if (users.filter((user) => entries.delete(user)).length > 0) await store.write(live, contentOf(cluster, entries));
}
