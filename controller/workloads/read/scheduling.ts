/**
 * Tells where the scheduler could put a pod, from the rules that can be judged with the Nodes and the cluster's own
 * pods. Other pods are not read, so a machine counts even if they have filled it.
 */
import { countBy, sumBy } from 'es-toolkit';
import type { PersistentVolume, Pod } from '../../../shared/kubernetes/kinds.ts';
import { bytes } from '../../../shared/kubernetes/quantity.ts';
import type { Machine } from '../../runtime/machines.ts';

type PodSpec = NonNullable<Pod['spec']>;
type Labels = Record<string, string>;
type Taint = Machine['taints'][number];
type Requirement = { key: string; operator: string; values?: string[] };
type LabelSelector = { matchLabels?: Labels; matchExpressions?: Requirement[] };
export type NodeSelector = NonNullable<NonNullable<PersistentVolume['spec']>['nodeAffinity']>['required'];

export interface Placement {
  spec: PodSpec;
  /** Where the volume that the pod keeps can be used. */
  volume?: NodeSelector;
  /** The cluster's other pods that have a machine. */
  neighbours: { labels: Labels; machine: Machine }[];
}

const REMOVAL_TAINTS = ['karpenter.sh/disrupted', 'karpenter.sh/disruption', 'ToBeDeletedByClusterAutoscaler'];
const CORDON: Taint = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' };

/** How the machine is marked for removal, if it is. */
export function markOf({ cordoned, taints }: Machine) {
  const taint = taints.find(({ key }) => REMOVAL_TAINTS.includes(key));
  if (taint) return `has the taint ${taint.key}`;
  return cordoned ? 'is cordoned' : undefined;
}

function meets(labels: Labels, { key, operator, values = [] }: Requirement) {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
  if (value === undefined) return operator === 'NotIn' || operator === 'DoesNotExist';
  if (operator === 'Gt') return Number(value) > Number(values[0]);
  if (operator === 'Lt') return Number(value) < Number(values[0]);
  return operator === 'Exists' || operator === (values.includes(value) ? 'In' : 'NotIn');
}

const selects = (selector: LabelSelector | undefined, labels: Labels) =>
  !!selector &&
  Object.entries(selector.matchLabels ?? {}).every(([key, value]) => labels[key] === value) &&
  (selector.matchExpressions ?? []).every((requirement) => meets(labels, requirement));

export const admits = (selector: NodeSelector, { name, labels }: Machine) =>
  selector?.nodeSelectorTerms.some(
    ({ matchExpressions = [], matchFields = [] }) =>
      matchExpressions.every((requirement) => meets(labels, requirement)) &&
      matchFields.every((requirement) => meets({ 'metadata.name': name }, requirement)),
  ) ?? true;

const isSelected = ({ nodeSelector, affinity }: PodSpec, machine: Machine) =>
  selects({ matchLabels: nodeSelector }, machine.labels) &&
  admits(affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution, machine);

const isTolerated = ({ tolerations = [] }: PodSpec, { cordoned, taints }: Machine) =>
  [...taints, ...(cordoned ? [CORDON] : [])].every(
    (taint) =>
      taint.effect === 'PreferNoSchedule' ||
      tolerations.some(
        ({ key, operator, value = '', effect }) =>
          (!effect || effect === taint.effect) &&
          (operator === 'Exists' ? !key || key === taint.key : key === taint.key && value === (taint.value ?? '')),
      ),
  );

/** `bytes` rounds up to a whole number, so a number of cores is scaled to thousandths first. */
const amountOf = (resource: string, quantity = '0') =>
  resource === 'cpu' ? parseFloat(quantity) * (quantity.endsWith('m') ? 1 : 1000) : bytes(quantity);

const isLargeEnough = ({ containers }: PodSpec, { allocatable }: Machine) =>
  Object.entries(allocatable).every(
    ([resource, offered]) =>
      sumBy(containers, ({ resources }) => amountOf(resource, resources?.requests?.[resource]?.toString())) <=
      amountOf(resource, offered),
  );

function isRepelled({ spec, neighbours }: Placement, { name, labels }: Machine) {
  const terms = spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  return neighbours.some(
    (other) =>
      (spec.hostNetwork && other.machine.name === name) ||
      terms.some(
        ({ labelSelector, topologyKey }) =>
          topologyKey in labels &&
          other.machine.labels[topologyKey] === labels[topologyKey] &&
          selects(labelSelector, other.labels),
      ),
  );
}

/** A test for each hard spread constraint. By default, a cordoned machine still counts as a place to spread to. */
const spreadTests = ({ spec, neighbours }: Placement, machines: Machine[]) =>
  (spec.topologySpreadConstraints ?? [])
    .filter(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule')
    .map(({ topologyKey, labelSelector, maxSkew, minDomains = 1, nodeAffinityPolicy, nodeTaintsPolicy }) => {
      const counts = (machine: Machine) =>
        topologyKey in machine.labels &&
        (nodeAffinityPolicy === 'Ignore' || isSelected(spec, machine)) &&
        (nodeTaintsPolicy !== 'Honor' || isTolerated(spec, machine));
      const pods = new Map(machines.filter(counts).map(({ labels }) => [labels[topologyKey], 0]));
      for (const { labels, machine } of neighbours) {
        const domain = machine.labels[topologyKey];
        if (counts(machine) && selects(labelSelector, labels)) pods.set(domain, (pods.get(domain) ?? 0) + 1);
      }
      const fewest = pods.size < minDomains ? 0 : Math.min(...pods.values());
      return ({ labels }: Machine) => (pods.get(labels[topologyKey]) ?? Infinity) + 1 - fewest <= maxSkew;
    });

export const couldReturnTo = (spec: Placement['spec'], machine: Machine) =>
  isTolerated(spec, machine) && isSelected(spec, machine);

/** Why the pod should not be deleted to get it off `from`: it could return there, or no unmarked machine would do. */
export function obstacleTo(placement: Placement, from: Machine, machines: Machine[]) {
  const { spec, volume } = placement;
  if (couldReturnTo(spec, from))
    return 'Its pod tolerates that, so it could be scheduled there again. Narrow the tolerations of its pool.';
  const spreads = spreadTests(placement, machines);
  function causeOf(machine: Machine) {
    if (markOf(machine)) return 'marked for removal';
    if (!machine.ready) return 'not ready';
    if (!isSelected(spec, machine)) return 'ruled out by its nodeSelector or node affinity';
    if (!isTolerated(spec, machine)) return 'tainted';
    if (!admits(volume, machine)) return "out of its volume's reach";
    if (!isLargeEnough(spec, machine)) return 'too small';
    if (isRepelled(placement, machine)) return 'ruled out by its pod anti-affinity or host ports';
    return spreads.every((allows) => allows(machine)) ? '' : 'ruled out by its topologySpreadConstraints';
  }
  const causes: Record<string, number> = countBy(machines, causeOf);
  if ('' in causes) return undefined;
  const counted = Object.entries(causes).sort(([a], [b]) => (a < b ? -1 : 1));
  return `No other Kubernetes node can take its pod: ${counted.map(([cause, count]) => `${count} ${cause}`).join(', ')}.`;
}
