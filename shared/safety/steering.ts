/**
 * A search fails if a node stops between its query phase and its fetch phase. So before a node stops, the worker gives
 * it a weight of zero in OpenSearch's weighted routing, which sends new searches to other copies and moves no shard.
 */
import { isEqual, without } from 'es-toolkit';
import type { Undo } from '../api/cluster/record.ts';
import { AWARENESS, effective, isActive, isOn, sharesShardWith, splitNames } from '../contracts/cluster-state.ts';
import type { ClusterNode, ClusterState } from '../contracts/cluster-state.ts';
import { listed } from '../reason.ts';
import type { Change } from './converge.ts';

/** The node attribute that the weights go by. A node that returns has a new value, and so the default weight of 1. */
export const POD_UID = 'pod_uid';

/**
 * An entry in the weights that matches no node, and marks them as the operator's. Weights outlast a full restart, so
 * they may come back with the volumes of a deleted resource or of a backup, without their undo record.
 */
export const WEIGHTS_MARK = 'opensearch-operator';

const areOurs = ({ weights }: ClusterState) => weights?.attribute === POD_UID && WEIGHTS_MARK in weights.values;

const isDataNode = ({ holdsData, specialised }: ClusterNode) => holdsData || specialised === true;

/** The members to which the operator's weights send no search. */
export const steeredMembers = (state: ClusterState) =>
  areOurs(state) ? state.members.filter(({ podUid }) => state.weights?.values[podUid] === 0) : [];

export interface Steering {
  /** The nodes that may stop together. */
  nodes: string[];
  /** Those of them that get a weight of zero. */
  steered: string[];
  /** Whether the searches that are running must end first. */
  awaitsSearches: boolean;
  /** Says why searches go on reaching a node although other nodes have copies of its shards. */
  unsteered?: string;
}

export const noSteering = (nodes: string[]): Steering => ({ nodes, steered: [], awaitsSearches: false });

const hasAttribute = ({ podUid, lacksAttribute }: ClusterNode) => podUid !== '' && !lacksAttribute;

function obstacleIn(state: ClusterState) {
  const { attribute } = state.weights ?? {};
  if (attribute && !areOurs(state)) return `the cluster has routing weights of its own, for "${attribute}"`;
  // Awareness of the attribute would move every shard off such a node.
  const foreign = state.members.find((member) => isDataNode(member) && !hasAttribute(member));
  return foreign && `data node ${foreign.name} does not have the attribute ${POD_UID}`;
}

function hasCopyElsewhere({ shards }: ClusterState, node: string) {
  const isElsewhere = sharesShardWith(shards.filter((copy) => isActive(copy) && copy.node !== node));
  return shards.some((copy) => isOn(copy, node) && isElsewhere(copy));
}

/** Decides how to keep searches off these nodes. `refusal` is OpenSearch's answer, if it does not take the weights. */
export function steeringFor(state: ClusterState, nodes: string[], refusal?: string): Steering {
  const dataNodes = state.members.filter(isDataNode).map(({ name }) => name);
  // A shard that has moved away leaves its old copy open for the searches that have queried it.
  const anyEmpty = nodes.some((node) => dataNodes.includes(node) && !state.shards.some((copy) => isOn(copy, node)));
  const searched = nodes.filter((node) => hasCopyElsewhere(state, node));
  const asItIs = { ...noSteering(nodes), awaitsSearches: anyEmpty };
  if (searched.length === 0) return asItIs;
  const obstacle = obstacleIn(state) ?? refusal;
  if (obstacle)
    return {
      ...asItIs,
      unsteered: `Searches are not steered away from ${listed(searched)}, and may fail: ${obstacle}.`,
    };
  // OpenSearch lets at most half of the data nodes have a weight of zero, so the others wait for the next batch.
  const later = searched.slice(Math.max(1, Math.floor(dataNodes.length / 2)));
  return { nodes: without(nodes, ...later), steered: without(searched, ...later), awaitsSearches: true };
}

/** OpenSearch takes weights only for an awareness attribute. A transient value leaves the user's other layers alone. */
function addAwareness({ awareness = {} }: ClusterState, undo: Undo): Change | undefined {
  const attributes = splitNames(effective(awareness) ?? awareness.configured);
  if (attributes.includes(POD_UID)) return undefined;
  const value = [...attributes, POD_UID].join();
  return {
    undo: { ...undo, steering: { awareness: value, prior: awareness.transient } },
    write: { kind: 'settings', transient: { [AWARENESS]: value } },
    description: `Adding ${POD_UID} to the awareness attributes, so that OpenSearch takes weights for it`,
    optional: true,
  };
}

/** Weights stay in force without the awareness attribute. If the user has edited the value meanwhile, that edit stays. */
function removeAwareness({ awareness }: ClusterState, undo: Undo): Change | undefined {
  const attributes = splitNames(awareness?.transient);
  if (undo.steering?.awareness === undefined || !attributes.includes(POD_UID)) return undefined;
  const isUnedited = awareness?.transient === undo.steering.awareness;
  const value = isUnedited ? (undo.steering.prior ?? null) : without(attributes, POD_UID).join();
  return {
    undo,
    write: { kind: 'settings', transient: { [AWARENESS]: value } },
    description: `Removing ${POD_UID} from the awareness attributes again`,
  };
}

/** The weights must name every data node, and may name others. */
function setWeights({ members, weights }: ClusterState, undo: Undo, nodes: string[]): Change {
  const ours = members.filter(hasAttribute);
  const values = Object.fromEntries(ours.map(({ name, podUid }) => [podUid, nodes.includes(name) ? 0 : 1]));
  return {
    undo: { ...undo, steering: undo.steering ?? {} },
    write: { kind: 'setWeights', values: { ...values, [WEIGHTS_MARK]: 1 }, version: weights?.version ?? -1 },
    description: `Steering searches away from ${listed(nodes)}`,
    optional: true,
  };
}

/** Returns the next change towards a weight of zero for exactly these nodes. Without any, it leaves no trace. */
export function convergeSteering(state: ClusterState, undo: Undo, nodes: string[]): Change | undefined {
  if (nodes.length > 0) {
    const inForce = undo.steering && isEqual(new Set(steeredMembers(state).map(({ name }) => name)), new Set(nodes));
    return inForce ? removeAwareness(state, undo) : (addAwareness(state, undo) ?? setWeights(state, undo, nodes));
  }
  if (state.weights && areOurs(state)) {
    const write = { kind: 'clearWeights', version: state.weights.version } as const;
    return { undo, write, description: 'Routing searches as usual again' };
  }
  return removeAwareness(state, undo) ?? (undo.steering && { undo: { ...undo, steering: undefined } });
}
