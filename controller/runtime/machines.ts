/** The informer of Nodes. They are called machines here, because a node is a member of an OpenSearch cluster. */
import { isDeepStrictEqual } from 'node:util';
import { pick } from 'es-toolkit';
import type { Resource, Stored } from '../../shared/kubernetes/api.ts';
import { type Node, nodes } from '../../shared/kubernetes/kinds.ts';
import { keepWatching, type Watching } from './watcher.ts';

/** What the operator reads of a Node. A heartbeat changes none of it. */
export function machineOf({ metadata, spec, status }: Stored<Node>) {
  return {
    name: metadata.name,
    labels: metadata.labels ?? {},
    cordoned: spec?.unschedulable ?? false,
    taints: (spec?.taints ?? []).map((taint) => pick(taint, ['key', 'value', 'effect'])),
    ready: status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True') ?? false,
    allocatable: pick(status?.allocatable ?? {}, ['cpu', 'memory']),
  };
}
export type Machine = ReturnType<typeof machineOf>;

export type Machines = ReturnType<typeof watchMachines>;

export function watchMachines(watching: Watching) {
  const known = new Map<string, Machine>();
  const listeners = new Set<(name: string) => void>();

  function put(name: string, machine: Machine | undefined) {
    if (isDeepStrictEqual(known.get(name), machine)) return;
    if (machine) known.set(name, machine);
    else known.delete(name);
    listeners.forEach((listener) => listener(name));
  }

  const handlers: Parameters<typeof keepWatching>[3] = {
    async list() {
      const trim = (node: Stored<Node>) => ({ metadata: node.metadata, machine: machineOf(node) });
      const { items, resourceVersion } = await watching.client.listWithVersion(nodes, {}, trim);
      const listed = new Map((items as ReturnType<typeof trim>[]).map(({ machine }) => [machine.name, machine]));
      for (const name of new Set([...known.keys(), ...listed.keys()])) put(name, listed.get(name));
      return resourceVersion;
    },
    event({ type, object }: { type: string; object: Stored<Resource> }) {
      if (type !== 'BOOKMARK') put(object.metadata.name, type === 'DELETED' ? undefined : machineOf(object));
    },
  };
  const watcher = keepWatching(watching, nodes, {}, handlers);

  return {
    watcher,
    /** By name. It is undefined while Nodes cannot be listed, which must not be taken for "none". */
    all: (): ReadonlyMap<string, Machine> | undefined => (watcher.synced && !watcher.problem ? known : undefined),
    /** Whether the first list has yet to succeed, and the operator's rights are not what stops it. */
    isAwaited: () => !watcher.synced && !watcher.problem?.includes('cannot list resource'),
    /** Calls the listener when a machine appears, changes or is deleted. */
    onChange: (listener: (name: string) => void) => void listeners.add(listener),
  };
}
