/**
 * Keeps the users' connection Secrets. A Secret lasts as long as its user does in OpenSearch, so it has no owner
 * reference to the resource, and it follows the CA even after a retained user's resource is gone.
 */
import { limitAsync, mapValues, pick } from 'es-toolkit';
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import type { Stored } from '../../../shared/kubernetes/api.ts';
import { type Secret, secrets } from '../../../shared/kubernetes/kinds.ts';
import { annotations, OPERATOR } from '../../../shared/names.ts';
import { type Reason, waiting } from '../../../shared/reason.ts';
import { type Action, isConflict, problemOf } from '../../../shared/reconcile/errors.ts';
import type { ReconcileContext } from '../../runtime/context.ts';
import { type Found, openStore } from '../../security/store.ts';
import { type Address, addressOf } from './connection-address.ts';
import { BINDING_TYPE, markOf, SECRET_TYPE, secretNameCheck, userOf, valueIn } from './connection-secrets.ts';
import { forgetPasswords } from './generated-passwords.ts';
import type { Login, ObjectState } from './state.ts';

const WRITES_AT_ONCE = 8;

const UNWRITTEN = waiting('Pending', 'Waiting for the operator to write the connection Secret.');

/** One user's Secret holds up no other's. The write that came first in a conflict brings another reconcile. */
const problemIn = (action: Action) =>
  action().then(
    () => undefined,
    (error: unknown) => (isConflict(error) ? UNWRITTEN : problemOf(error)),
  );

/** Without a `login` that is known to work, the Secret keeps the password that it has. */
function contentOf({ spec }: Cluster, address: Address, name: string, user: string, live: Found, login?: Login) {
  // The Service of a paused cluster does not follow its spec.
  const location = spec.paused && live ? mapValues(address.location, (_, key) => valueIn(live, key)) : address.location;
  const password = login?.password ?? valueIn(live, 'password');
  return {
    name,
    type: SECRET_TYPE,
    files: { type: BINDING_TYPE, provider: OPERATOR, ...location, username: user, password, 'ca.crt': address.ca },
    annotations: { ...markOf(name, user), ...(login && { [annotations.rotatePassword]: login.request }) },
  };
}

/** Writes and deletes the Secrets, and gives the states with what has come of that. */
export async function keepConnections(context: ReconcileContext, cluster: Cluster, states: ObjectState[]) {
  const byUser = Map.groupBy(context.cache.ofCluster(secrets, cluster), (secret) => userOf(cluster, secret));
  byUser.delete(undefined);
  const store = openStore(context, cluster);
  const isUsed = byUser.size > 0 || states.some(({ rendering }) => rendering?.connectionSecret);
  const address = isUsed ? await addressOf(context, cluster, store) : undefined;

  const write = limitAsync(
    async (name: string, user: string, live: Found, login?: Login) =>
      address ? problemIn(() => store.write(live, contentOf(cluster, address, name, user, live, login))) : UNWRITTEN,
    WRITES_AT_ONCE,
  );
  const remove = limitAsync(
    ({ metadata }: Stored<Secret>) =>
      problemIn(() => context.kubernetes.delete(secrets, metadata, pick(metadata, ['uid']))),
    WRITES_AT_ONCE,
  );
  const firstProblem = async (writes: Promise<Reason | undefined>[]) => (await Promise.all(writes)).find(Boolean);

  const wanted = new Map<ObjectState, { name: string; live: Found; taken?: Reason }>();
  const checkName = secretNameCheck(cluster);
  for (const state of states.filter(({ admitted }) => admitted)) {
    const name = state.rendering?.connectionSecret?.name;
    const live = name === undefined ? undefined : await store.find(name);
    if (name) wanted.set(state, { name, live, taken: checkName(state, name, live) });
  }

  async function ofAdmitted(state: ObjectState): Promise<ObjectState> {
    const { target, resource, login } = state;
    const { name, live, taken } = wanted.get(state) ?? {};
    const earlier = byUser.get(target.name)?.filter(({ metadata }) => metadata.name !== name) ?? [];
    const isWritten = name !== undefined && !taken && (live ?? login) !== undefined;
    const problem = taken ?? (isWritten ? await write(name, target.name, live, login) : undefined);

    // Applications use the earlier Secret until the new one exists. A spec that names none copies its password nowhere.
    const isReplaced = login !== undefined && !problem;
    const bound = resource.status?.binding?.name;
    const keep = (secret: Stored<Secret>) =>
      write(secret.metadata.name, target.name, secret, name && secret.metadata.name === bound ? login : undefined);
    const ofEarlier = await firstProblem(earlier.map((secret) => (isReplaced ? remove(secret) : keep(secret))));

    const exists = isWritten && (live !== undefined || !problem);
    const kept = name && earlier.some(({ metadata }) => metadata.name === bound) ? bound : undefined;
    const binding = exists ? name : kept;
    const reasons = [state.reason, problem, ofEarlier];
    const passwordsOff = name !== undefined && cluster.spec.security.login?.passwordLogin === false;
    return {
      ...state,
      reason: reasons.find((one) => one?.stalled) ?? reasons.find(Boolean),
      connection: { binding: binding ? { name: binding } : undefined, warning: name && address?.warning, passwordsOff },
    };
  }

  const users = states.filter(({ target }) => target.type === 'user');
  const declared = new Set(users.filter(({ admitted }) => admitted).map(({ target }) => target.name));
  const removed = users.flatMap(({ removed, target }) => (removed && !declared.has(target.name) ? target.name : []));
  const supplied = users.filter(({ login, rendering }) => login && rendering?.passwordFrom);
  const notForgotten = await problemIn(() =>
    forgetPasswords(context, cluster, [...removed, ...supplied.map(({ target }) => target.name)]),
  );

  /** The finalizer stays until the password is gone from Kubernetes too. */
  async function ofRemoved(state: ObjectState): Promise<ObjectState> {
    const ownSecrets = removed.includes(state.target.name) ? (byUser.get(state.target.name) ?? []) : [];
    const reason = (await firstProblem(ownSecrets.map(remove))) ?? notForgotten;
    return reason ? { ...state, held: true, reason } : state;
  }

  for (const [user = '', unclaimed] of byUser) {
    if (!address || declared.has(user) || removed.includes(user)) continue;
    const problem = await firstProblem(unclaimed.map((secret) => write(secret.metadata.name, user, secret)));
    if (problem?.stalled) context.log.warn(`Cannot update the connection Secret of user "${user}". ${problem.message}`);
  }
  return Promise.all(
    states.map(async (state) => {
      if (state.target.type !== 'user') return state;
      return state.admitted ? ofAdmitted(state) : state.removed ? ofRemoved(state) : state;
    }),
  );
}
