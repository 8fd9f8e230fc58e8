/** The old pod template as a revision of ours, so that the planner restarts its nodes, and rolls back to it, as usual. */
import { uniqBy } from 'es-toolkit';
import type { Cluster } from '../../shared/api/cluster/resource.ts';
import { digest } from '../../shared/digest.ts';
import type { Container } from '../../shared/kubernetes/kinds.ts';
import { DATA_VOLUME, NODE_CONTAINER } from '../../shared/names.ts';
import { withRevisionInfo } from '../workloads/read/revision-info.ts';
import { nodeLabels } from '../workloads/render/pod.ts';
import { storedAs } from '../workloads/render/revision.ts';
import type { SavedPool } from './record.ts';

const PREFIX = 'adopted-';

export const isAdopted = (revision: string | undefined) => !!revision?.startsWith(PREFIX);

const POD_UID = { name: 'node.attr.pod_uid', valueFrom: { fieldRef: { fieldPath: 'metadata.uid' } } };

/** A node that is offered initial managers could form a second cluster on an empty volume. */
const INITIAL_MANAGERS = /^cluster\.initial_(master|cluster_manager)_nodes$/;

function adapted(container: Container): Container {
  const given = container.env ?? [];
  const env =
    container.name === NODE_CONTAINER ? [...given.filter(({ name }) => !INITIAL_MANAGERS.test(name)), POD_UID] : given;
  // Server-side apply demands that each name appears once, and the last one is in force.
  return { ...container, env: uniqBy(env.toReversed(), ({ name }) => name).toReversed() };
}

export function adoptedRevision(cluster: Cluster, version: string, { name, roles, awareness, set }: SavedPool) {
  const { metadata, spec } = set.spec?.template ?? {};
  const id = PREFIX + digest(spec);
  const claimName = set.spec?.volumeClaimTemplates?.[0]?.metadata?.name;
  const template = {
    metadata: {
      labels: { ...metadata?.labels, ...nodeLabels(cluster, { component: name, roles }, id) },
      annotations: metadata?.annotations,
    },
    spec: spec && {
      ...spec,
      containers: spec.containers.map(adapted),
      initContainers: spec.initContainers?.map(adapted),
    },
  };
  return withRevisionInfo(
    storedAs(cluster, {
      id,
      pool: name,
      version,
      roles,
      ...(awareness.length > 0 && { awareness }),
      volume: claimName ? 'claim' : 'emptyDir',
      ...(claimName !== DATA_VOLUME && { claimName }),
      template,
    }),
  );
}
