import { volumeOwners } from '../../shared/api/cluster/resource.ts';
import { ApiError, hasStatus } from '../../shared/kubernetes/api.ts';
import { claims, configMaps, pods, statefulSets } from '../../shared/kubernetes/kinds.ts';
import {
  annotations,
  bootstrapName,
  clusterLabels,
  INITIAL_MANAGERS,
  revisionName,
  statefulSetName,
} from '../../shared/names.ts';
import { sameShape } from '../../shared/planning/pools/volumes.ts';
import type { Step } from '../../shared/planning/steps.ts';
import { stalled } from '../../shared/reason.ts';
import { isRefusal, ReasonError } from '../../shared/reconcile/errors.ts';
import { type Launcher, startJob, withdrawJob } from '../jobs/launch.ts';
import { ONLY_IF_ABSENT } from '../runtime/ensure.ts';
import { annotationsOf, claimNameOf } from '../workloads/read/objects.ts';
import { shapeOf, withRevisionInfo } from '../workloads/read/revision-info.ts';
import { readRevision } from '../workloads/render/revision.ts';
import { claimTemplate, renderStatefulSet } from '../workloads/render/stateful-set.ts';

type StepOf<Kind> = Extract<Step, { kind: Kind }>;
type Appliers = { [Kind in Step['kind']]: (launcher: Launcher, step: StepOf<Kind>) => Promise<unknown> };

const ref = ({ cluster }: Launcher, name: string) => ({ name, namespace: cluster.namespace });
const setRef = (launcher: Launcher, pool: string) => ref(launcher, statefulSetName(launcher.cluster.name, pool));
const claimRef = (launcher: Launcher, node: string) =>
  ref(launcher, claimNameOf(launcher.context, launcher.cluster, node));

function recorded({ record }: Launcher, name: string) {
  const job = record.jobs.find((candidate) => candidate.name === name);
  if (!job) throw new Error(`Job ${name} is not in the record`);
  return job;
}

async function applySet(launcher: Launcher, { pool, revision, replicas, claim, seen }: StepOf<'applySet'>) {
  const { context, cluster } = launcher;
  const name = revisionName(cluster.name, pool, revision);
  const stored = await context.kubernetes.get(configMaps, ref(launcher, name));
  if (!stored) throw new Error(`ConfigMap ${name}, which holds the pod template, is gone.`);
  const spec = cluster.spec.nodePools.find(({ component }) => component === pool);
  const asked = spec && claimTemplate(spec);
  const template = claim && (sameShape(claim, shapeOf(asked)) ? asked : { ...claim, size: String(claim.bytes) });
  const set = renderStatefulSet(cluster, withRevisionInfo(readRevision(stored)), { replicas, claim: template });
  const live = seen && (await context.kubernetes.get(statefulSets, set.metadata));
  // Claim templates are immutable, down to their labels.
  if (set.spec && live) set.spec.volumeClaimTemplates = live.spec?.volumeClaimTemplates;
  return context.kubernetes.apply(statefulSets, {
    ...set,
    metadata: { ...set.metadata, ...(seen ?? { resourceVersion: ONLY_IF_ABSENT }) },
  });
}

async function setBootstrap(launcher: Launcher, { managers, seen }: StepOf<'setBootstrap'>) {
  const { context, cluster } = launcher;
  const metadata = { ...ref(launcher, bootstrapName(cluster.name)), labels: clusterLabels(cluster.name) };
  const list = managers.join(',');
  return seen
    ? context.kubernetes.patch(configMaps, metadata, {
        metadata: { ...metadata, ...seen },
        data: { [INITIAL_MANAGERS]: list || null },
      })
    : context.kubernetes.create(configMaps, {
        metadata: { ...metadata, ownerReferences: volumeOwners(cluster) },
        data: { [INITIAL_MANAGERS]: list },
      });
}

function fence(launcher: Launcher, { object, name, id, seen }: StepOf<'fence'>) {
  const { kubernetes } = launcher.context;
  const patch = { metadata: { ...seen, annotations: { [annotations.fence]: String(id) } } };
  if (object === 'set') return kubernetes.patch(statefulSets, setRef(launcher, name), patch);
  return object === 'pod'
    ? kubernetes.patch(pods, ref(launcher, name), patch)
    : kubernetes.patch(claims, claimRef(launcher, name), patch);
}

const appliers: Appliers = {
  applySet,
  setBootstrap,
  fence,
  scaleSet: (launcher, { pool, replicas, sleeping, seen }) =>
    launcher.context.kubernetes.patch(statefulSets, setRef(launcher, pool), {
      metadata: { ...seen, annotations: { [annotations.sleepingNodes]: sleeping?.toString() ?? null } },
      spec: { replicas },
    }),
  deleteSet: (launcher, { pool, seen }) =>
    launcher.context.kubernetes.delete(statefulSets, setRef(launcher, pool), { ...seen, orphan: true }),
  // With no grace at all, the pod's successor could open the volume while the old process still runs.
  deletePod: (launcher, { node, seen, abrupt }) =>
    launcher.context.kubernetes.delete(pods, ref(launcher, node), {
      ...seen,
      ...(abrupt && { gracePeriodSeconds: 1 }),
    }),
  deleteClaim: (launcher, { node, seen }) => launcher.context.kubernetes.delete(claims, claimRef(launcher, node), seen),
  markClaim: (launcher, { node, marks, seen }) =>
    launcher.context.kubernetes.patch(claims, claimRef(launcher, node), {
      metadata: { ...seen, annotations: annotationsOf(marks) },
    }),
  resizeClaim,
  startJob: (launcher, { name }) => startJob(launcher, recorded(launcher, name)),
  withdrawJob: (launcher, { name }) => withdrawJob(launcher, recorded(launcher, name)),
};

function resizeClaim(launcher: Launcher, { node, bytes, seen }: StepOf<'resizeClaim'>) {
  const size = launcher.cluster.spec.nodePools
    .map(claimTemplate)
    .find((claim) => shapeOf(claim)?.bytes === bytes)?.size;
  const spec = { resources: { requests: { storage: size ?? String(bytes) } } };
  return launcher.context.kubernetes
    .patch(claims, claimRef(launcher, node), { metadata: seen, spec })
    .catch((error) => {
      if (!isRefusal(error)) throw error;
      const message = `The claim of ${node} cannot grow: ${error.message}. Lower diskSize again, or change the storage class to replace the nodes.`;
      throw new ReasonError(stalled('ExpansionRefused', message));
    });
}

export const applyStep = (launcher: Launcher, step: Step) =>
  (appliers[step.kind] as (launcher: Launcher, step: Step) => Promise<unknown>)(launcher, step).catch((error) => {
    // An object that has been deleted since it was read has changed, like one with another resourceVersion.
    throw hasStatus(error, 404) && 'seen' in step && step.seen ? new ApiError(409, error.message) : error;
  });
