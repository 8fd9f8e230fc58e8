import { hasWarmRole } from '../../shared/api/cluster/warm-role.ts';
import { AWARENESS, type ClusterNode, type Layered, type ClusterState } from '../../shared/contracts/cluster-state.ts';
import { digest } from '../../shared/digest.ts';
import { ALLOCATION, EXCLUDED_NAMES } from '../../shared/safety/converge.ts';
import { membersOf, nameOf, TIMEOUTS, type NodeList } from '../gateway/cluster.ts';
import { readLayout } from '../gateway/layout.ts';
import { describeNodes } from '../gateway/nodes.ts';
import { readConfiguredAwareness } from '../gateway/searches.ts';
import { type ClusterSettings, readSettings } from '../gateway/settings.ts';
import type { Gateway } from '../gateway/transport.ts';
import { obstacleFinder } from './obstacles.ts';

/** Throws if a member does not answer, because it may be dead before the manager has noticed. */
export async function describeMembers(gateway: Gateway, nodeList: NodeList, timeouts = TIMEOUTS) {
  const described = await describeNodes(gateway, timeouts);
  return membersOf(nodeList, gateway).map((member): ClusterNode => {
    const node = described[member.id];
    if (!node) throw new Error(`${member.name} is a member of the cluster but does not answer.`);
    const managerEligible = node.roles.includes('cluster_manager') || node.roles.includes('master');
    const holdsData = node.roles.includes('data');
    const specialised = !holdsData && (node.roles.includes('search') || node.roles.includes('warm'));
    const warm = hasWarmRole(node.roles, node.version);
    const tiers = { holdsData, ...(specialised && { specialised }), ...(warm && { warm }) };
    return { ...member, version: node.version, managerEligible, ...tiers };
  });
}

/** Joins the items of a list value with commas. */
const layered = ({ persistent, transient }: ClusterSettings, key: string): Layered => ({
  persistent: persistent[key]?.toString(),
  transient: transient[key]?.toString(),
});

/** Returns a function that reads a complete `ClusterState`, or throws. */
export function clusterStateReader(
  gateway: Gateway,
  { draining = undefined as string | undefined, timeouts = TIMEOUTS } = {},
) {
  const findObstacles = obstacleFinder(gateway, timeouts);
  let known: { process?: string; configured?: string } | undefined;

  /** A node reads its `opensearch.yml` only when it starts, so each manager is asked once. */
  async function configuredAwareness({ nodes, cluster_manager_node: id }: NodeList) {
    const process = nodes[id]?.ephemeral_id;
    if (!known || known.process !== process)
      known = { process, configured: await readConfiguredAwareness(gateway, id, timeouts) };
    return known.configured;
  }

  return async () => {
    const settings = await readSettings(gateway, timeouts);
    const { nodeList, settingsVersions, ...layout } = await readLayout(gateway, timeouts);
    const state: ClusterState = {
      ...layout,
      uuid: nodeList.cluster_uuid,
      manager: nameOf(nodeList, nodeList.cluster_manager_node),
      members: await describeMembers(gateway, nodeList, timeouts),
      excludedNames: layered(settings, EXCLUDED_NAMES),
      allocation: layered(settings, ALLOCATION),
      awareness: { ...layered(settings, AWARENESS), configured: await configuredAwareness(nodeList) },
    };
    // Leave what a restart changes out of the cache key. Otherwise the restart would lose its cached explanations, undo
    // the change to wait for new ones, and never make progress.
    const lasting = [
      { ...settings.persistent, [ALLOCATION]: null },
      { ...settings.transient, [ALLOCATION]: null, [AWARENESS]: null },
    ];
    await findObstacles(state, { cacheKey: digest([nodeList.nodes, lasting]), settingsVersions, draining });
    return { state, settings };
  };
}
