import { Command, Option } from 'commander';
import { pick } from 'es-toolkit';
import { clusters } from '../../../shared/api/cluster/resource.ts';
import { objectKinds } from '../../../shared/api/objects/kinds.ts';
import { ignoreStatus, type Kind, type Resource, type Stored } from '../../../shared/kubernetes/api.ts';
import { secrets } from '../../../shared/kubernetes/kinds.ts';
import { LAST_APPLIED } from '../../../shared/names.ts';
import { asksForAdoption } from '../../cluster/adoption.ts';
import { statusOf } from '../../cluster/status.ts';
import { type WaitOptions, withWaitOptions } from '../progress.ts';
import { type ClusterResource, listReferring, type Session, sessionOf } from '../session.ts';
import { describeSurvey, manifestsOf } from './describe.ts';
import type { Ours } from './draft.ts';
import { follow } from './follow.ts';
import { survey } from './survey.ts';
import { undoAdoption } from './undo.ts';

interface Options extends WaitOptions {
  yes?: boolean;
  hold?: boolean;
  undo?: boolean;
}

/** As `kubectl apply` creates it, so that a later apply removes what its manifest leaves out. */
const create = ({ kubernetes }: Session, kind: Kind<Resource>, manifest: Ours) =>
  kubernetes.create(kind, {
    ...manifest,
    metadata: { ...manifest.metadata, annotations: { [LAST_APPLIED]: JSON.stringify(manifest) } },
  });

/** The cluster's resource comes last, so a run that is cut short has begun nothing, and can be repeated. */
async function begin(session: Session, name: string, { yes, hold }: Options) {
  const found = await survey(session, { name, namespace: session.namespace }, hold);
  if (!yes) process.stdout.write(manifestsOf(found));
  console.error(describeSurvey(found, hold).join('\n'));
  if (!found.cluster || found.obstacles.length > 0)
    throw new Error(`Cluster ${name} cannot be adopted yet. Nothing has changed.`);
  if (!yes) return console.error('\nNothing has changed. To adopt the cluster, run this again with --yes.');
  for (const secret of found.secrets) await session.kubernetes.apply(secrets, secret);
  for (const { kind, manifest } of found.objects) await create(session, kind, manifest).catch(ignoreStatus(409));
  return (await create(session, clusters, found.cluster)) as ClusterResource;
}

const asManifest = ({ apiVersion, kind }: Kind<Resource>, { metadata, spec }: Stored<Resource & { spec?: unknown }>) =>
  ({ apiVersion, kind, metadata: pick(metadata, ['name', 'namespace']), spec }) as Ours;

/** The old resources no longer say what was applied, so these come from the new ones. */
async function appliedManifests(session: Session, cluster: ClusterResource) {
  const objects = objectKinds.map(async ({ kind }) => {
    const declared = await listReferring<Resource>(session, kind, cluster);
    return declared.map((object) => ({ kind, manifest: asManifest(kind, object) }));
  });
  return manifestsOf({ cluster: asManifest(clusters, cluster), objects: (await Promise.all(objects)).flat() });
}

async function resume(session: Session, cluster: ClusterResource, { yes, hold }: Options) {
  const { metadata } = cluster;
  if (yes) return session.kubernetes.patch(clusters, metadata, { spec: { adopt: { hold: hold ?? null } } });
  process.stdout.write(await appliedManifests(session, cluster));
  const { adoption = 'Checking', conditions } = statusOf(cluster);
  const message = conditions?.find(({ type }) => type === 'Ready')?.message ?? 'Waiting for the operator.';
  return console.error(
    `The adoption of cluster ${metadata.name} is at the stage ${adoption}: ${JSON.stringify(message)}`,
  );
}

async function adopt(name: string, options: Options, command: Command) {
  const session = await sessionOf(command);
  const existing = await session.kubernetes.get(clusters, { name, namespace: session.namespace });
  if (existing && !asksForAdoption(existing))
    throw new Error(
      `OpenSearchCluster ${name} exists already, and has no spec.adopt. If it waits with the reason NameTaken, delete it first.`,
    );
  if (options.undo && !existing)
    throw new Error(`Namespace ${session.namespace} has no adoption of a cluster "${name}".`);
  if (options.undo && existing) return undoAdoption(session, existing, options);

  const cluster = await (existing ? resume(session, existing, options) : begin(session, name, options));
  if (!cluster) return;
  if (!options.wait) return console.log(`opensearchcluster/${name} ${existing ? 'configured' : 'created'}`);
  console.error('\nThe operator does the work, so Ctrl-C stops only the waiting.');
  const { stage, obstacle } = await follow(session, cluster, options.hold ? 'hold' : 'adopt', options);
  const retries = stage === 'Checking' ? ' The operator goes on checking; to withdraw the request, use --undo.' : '';
  if (obstacle) throw new Error(obstacle + retries);
  console.log(
    stage === 'Complete'
      ? `Cluster ${name} has been adopted. You can now delete its old resources, or uninstall its Helm releases.`
      : `The objects of cluster ${name} have been taken over. To restart its nodes, run this again without --hold.`,
  );
}

export const adoptCommand = withWaitOptions(new Command('adopt'))
  .summary('take over a running cluster of the opensearch.org operator or the Helm chart')
  .description(
    'Take over a cluster while it serves. Without --yes, only print the manifests, and on standard error the steps ' +
      'and whatever stands in the way.',
  )
  .argument('<cluster>', "the name of the old resource, or the chart's clusterName")
  .option('--yes', 'apply the manifests')
  .option('--hold', 'take over the objects, but restart no node yet')
  .addOption(new Option('--undo', 'give the cluster back, if no node has been restarted').conflicts('hold'))
  .action(adopt);
