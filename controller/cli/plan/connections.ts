/** What the apply would do to a user's connection Secret and generated password. */
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import { hasStatus, type Resource } from '../../../shared/kubernetes/api.ts';
import { secrets } from '../../../shared/kubernetes/kinds.ts';
import { annotations, API_VERSION } from '../../../shared/names.ts';
import { secretNameCheck } from '../../resources/objects/connection-secrets.ts';
import { declare, type Declared } from '../../resources/objects/declared.ts';
import type { Session } from '../session.ts';
import { makerOfSecret, namedIn } from './applied.ts';
import type { DryRun } from './dry-run.ts';
import { secretMetadata } from './followed.ts';

/** The Secret that would be in the way, or that the user already has. It is `unknown` to one who may not look. */
async function secretAfter(session: Session, run: DryRun, name: string): Promise<Resource | 'unknown' | undefined> {
  const others = run.beside.filter(({ apiVersion }) => apiVersion !== API_VERSION);
  if (namedIn(others, secrets.kind, name) ?? makerOfSecret(others, name)) return {};
  if (run.pruned?.includes(`${secrets.kind}/${name}`)) return undefined;
  try {
    return { metadata: await secretMetadata(session, { name, namespace: run.namespace }) };
  } catch (error) {
    if (!hasStatus(error, 403, 404)) throw error;
    return error.status === 403 ? 'unknown' : undefined;
  }
}

const requestIn = ({ resource }: Declared) => resource.metadata.annotations?.[annotations.rotatePassword];

/** To be asked of each planned object in order, oldest first. It adds notes, and gives the reason for a refusal. */
export function connectionPreview(session: Session, cluster: Cluster) {
  const checkName = secretNameCheck(cluster);
  return async (run: DryRun, after: Declared) => {
    const before = run.live && declare(after.kind, run.live);
    const [was, name] = [before, after].map((one) => one?.rendering?.connectionSecret?.name);
    const { notes } = run.outcome;
    if (name) {
      const secret = await secretAfter(session, run, name);
      const taken = checkName(after, name, secret === 'unknown' ? undefined : secret);
      if (taken) return taken;
      if (name !== was && secret === 'unknown')
        run.unknown(`Whether the name of Secret "${name}" is free: you may not read it. It is taken to be.`);
      if (name !== was) notes.push(`Secret "${name}" gets the connection, once the password works.`);
    }
    if (was && was !== name) notes.push(`Secret "${was}" is deleted. A pod that still names it cannot start.`);

    if (!name || after.rendering?.passwordFrom) return undefined;
    const isRotated = requestIn(after) && before && requestIn(after) !== requestIn(before);
    if (!before) notes.push('Its password is generated.');
    else if (before.rendering?.passwordFrom ?? isRotated)
      notes.push('A new password is generated, and the present one stops working.');
    return undefined;
  };
}
