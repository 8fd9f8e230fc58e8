import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import { securityEnabled } from '../../../shared/api/cluster/security-spec.ts';
import { ENTRY_FILES, type ObjectType } from '../../../shared/api/objects/types.ts';
import { targetId } from '../../../shared/contracts/jobs/objects.ts';
import { securityInput } from '../../../shared/contracts/jobs/security.ts';
import { parseJson } from '../../../shared/json.ts';
import { secrets } from '../../../shared/kubernetes/kinds.ts';
import { type Reason, stalled } from '../../../shared/reason.ts';
import type { Context } from '../../runtime/context.ts';
import { cachedIn } from '../../runtime/metadata.ts';
import { INPUT_FILES } from '../../security/copies.ts';
import { secretNames } from '../../security/names.ts';
import type { Declared } from './declared.ts';

/** The observer is told about them all in one ConfigMap. */
const MOST = { objects: 2000, probeKiB: 640 };

const FILES: Partial<Record<ObjectType, string>> = ENTRY_FILES;

/** The admin, the operator's other users, and the entries of `securityConfigSecret`. */
export function configuredEntries(context: Context, cluster: Cluster) {
  const file = cachedIn(context, secrets, cluster, secretNames(cluster.name).worker)?.data?.[INPUT_FILES.security];
  const input = parseJson(securityInput, Buffer.from(file ?? '', 'base64').toString());
  return new Set(input?.entries.map(({ file, path }) => `${file}/${path.join()}`));
}

/** Why a resource may not touch its object at all, even to delete it. To be asked of each in order, oldest first. */
export function ownershipCheck(cluster: Cluster, configured: Set<string>) {
  const owners = new Map<string, string>();
  return ({ target, resource }: Declared): Reason | undefined => {
    const { type, name } = target;
    if ((type in FILES || type === 'binding') && !securityEnabled(cluster.spec.security)) {
      return stalled('SecurityDisabled', `Cluster ${cluster.name} runs without the security plugin.`);
    }
    if (configured.has(`${FILES[type]}/${name}`)) {
      const whose = "the cluster's admin, another of the operator's users, or an entry of securityConfigSecret";
      return stalled('Reserved', `"${name}" is ${whose}. Choose another name.`);
    }
    const older = owners.get(targetId(target));
    if (older) {
      const advice = 'Delete one of the two, and the object passes to the other.';
      return stalled('Conflict', `The older ${resource.kind} "${older}" declares "${name}" too. ${advice}`);
    }
    owners.set(targetId(target), resource.metadata.name);
    return undefined;
  };
}

/** Why there is no room for one more object. To be asked of each in order, oldest first. */
export function limitCheck() {
  let [count, bytes] = [0, 0];
  return ({ bytes: { probe } }: Declared): Reason | undefined => {
    if (count >= MOST.objects || bytes + probe > MOST.probeKiB * 1024) {
      const limit = `${MOST.objects} objects, with ${MOST.probeKiB} KiB of names, members and index fields`;
      return stalled('TooManyObjects', `A cluster may have ${limit}. Delete some, or move mappings into templates.`);
    }
    [count, bytes] = [count + 1, bytes + probe];
    return undefined;
  };
}
