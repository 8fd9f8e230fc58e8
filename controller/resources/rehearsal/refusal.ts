import { isFollowing } from '../../../shared/api/backup/standby.ts';
import { givenSettings } from '../../../shared/api/cluster/given-settings.ts';
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import { clusterSpec } from '../../../shared/api/cluster/spec.ts';
import type { ClusterStatus } from '../../../shared/api/cluster/status.ts';
import type { RehearsalSpec } from '../../../shared/api/operation/rehearsal.ts';
import { upgradeBlockers } from '../../../shared/contracts/upgrade/blockers.ts';
import { isWithheld } from '../../../shared/contracts/upgrade/withheld.ts';
import { listed, type Reason, stalled } from '../../../shared/reason.ts';
import { conflictsIn } from '../../workloads/render/conflicts.ts';
import { roleObjections } from '../../workloads/render/warm.ts';
import { copySpecOf, modelPoolOf, newImageOf, repositoryFor } from './copy-spec.ts';
import { copyName } from './identity.ts';

const refuse = (message: string) => stalled('CannotRehearse', message);

/** What the operator would say to the pools' roles under the new version. A copy has roles of its own. */
export const roleRefusals = ({ spec }: Cluster, { version }: RehearsalSpec) =>
  spec.nodePools.flatMap((pool) =>
    roleObjections({ ...spec, general: { ...spec.general, version } }, pool)
      .filter((objection) => 'fatal' in objection && objection.fatal)
      .map(({ message }) => `Pool ${pool.component}: ${message}.`),
  );

/** Why the spec of this cluster allows no such rehearsal. It is known before anything is done. */
export function refusalOf(cluster: Cluster, rehearsal: RehearsalSpec, status: ClusterStatus = {}): Reason | undefined {
  const { name, spec } = cluster;
  const { version } = rehearsal;
  const [path] = upgradeBlockers({ version, running: [spec.general.version], indices: [], nodeSettings: [] });
  if (path) return path;
  if (isFollowing(status.standby))
    return refuse(`Cluster ${name} is a standby, which takes no snapshot. Rehearse the upgrade on its source.`);
  if (!repositoryFor(spec, rehearsal)) {
    const declared = listed(spec.general.snapshotRepositories?.map((one) => one.name) ?? []) || 'none';
    return refuse(
      `Name one of the cluster's general.snapshotRepositories in rehearseUpgrade.repository. Cluster ${name} declares ${declared}.`,
    );
  }
  if (!newImageOf(cluster, rehearsal))
    return refuse(`general.image does not tell which image has OpenSearch ${version}. Set rehearseUpgrade.imageTag.`);
  const model = modelPoolOf(spec);
  if (!model) return refuse(`Cluster ${name} has no node with the role data.`);

  const id = { name: 'any', uid: 'any' };
  const { data, error } = clusterSpec.safeParse(copySpecOf({ cluster, id, rehearsal, side: 'new' }, model));
  const issues = data ? conflictsIn({ ...cluster, name: copyName(name, id, 'new'), spec: data }) : error.issues;
  if (issues.length > 0) {
    const details = issues.map(({ path, message }) => `spec.${path.join('.')}: ${message}`);
    return refuse(`The copy of cluster ${name} would be invalid. ${listed(details)}`);
  }
  const inCommand = givenSettings(spec, model).filter(({ key, path }) => path.includes('command') && isWithheld(key));
  return inCommand.length > 0
    ? refuse(
        `A copy must not have the setting ${listed(inCommand.map(({ key }) => key))}. Move it from general.command to additionalConfig.`,
      )
    : undefined;
}
