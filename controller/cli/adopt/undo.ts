import { clusters } from '../../../shared/api/cluster/resource.ts';
import { objectKinds } from '../../../shared/api/objects/kinds.ts';
import type { Resource } from '../../../shared/kubernetes/api.ts';
import { secrets } from '../../../shared/kubernetes/kinds.ts';
import { theirObjects } from '../../adoption/their-kinds.ts';
import { statusOf } from '../../cluster/status.ts';
import type { WaitOptions } from '../progress.ts';
import { type ClusterResource, listReferring, type Session } from '../session.ts';
import { CERTIFICATES, copyName } from './draft.ts';
import { follow } from './follow.ts';

/** Deletes what `adopt --yes` has created. The cluster's resource comes last, so that a second run finds it. */
async function deleteManifests(session: Session, cluster: ClusterResource) {
  const { kubernetes, namespace } = session;
  const { metadata } = cluster;
  const theirs = await theirObjects(kubernetes, metadata);
  for (const { kind } of objectKinds) {
    const names = theirs.filter((one) => one.kind.kind === kind.kind).map(({ object }) => object.metadata.name);
    const ours = names.length > 0 ? await listReferring<Resource>(session, kind, cluster) : [];
    for (const one of ours.filter((each) => names.includes(each.metadata.name)))
      await kubernetes.delete(kind, one.metadata);
  }
  const copies = CERTIFICATES.map((certificate) => copyName(metadata.name, certificate));
  for (const name of copies.filter((copy) => JSON.stringify(cluster.spec).includes(`"${copy}"`)))
    await kubernetes.delete(secrets, { name, namespace });
  await kubernetes.delete(clusters, metadata, { uid: metadata.uid });
}

export async function undoAdoption(session: Session, cluster: ClusterResource, options: WaitOptions) {
  const { kubernetes } = session;
  const { metadata } = cluster;
  const { adoption } = statusOf(cluster);
  if (adoption === 'Moving' || adoption === 'Complete')
    throw new Error(`Cluster ${metadata.name} cannot be given back, because a node has been restarted.`);
  const asked = await kubernetes.patch(clusters, metadata, { spec: { adopt: { undo: true } } });
  if (!options.wait)
    return console.log(
      `opensearchcluster/${metadata.name} is being given back. To delete its manifests afterwards, run this again without --no-wait.`,
    );
  const { stage, obstacle } = await follow(session, asked, 'undo', options);
  if (stage !== 'Undone') {
    // While it is set, the operator restarts no node, and so rolls none back either.
    if (stage) await kubernetes.patch(clusters, metadata, { spec: { adopt: { undo: null } } });
    const cause = stage === 'Complete' ? 'The adoption has been completed meanwhile.' : obstacle;
    throw new Error(cause?.replace(/Remove spec\.adopt\.undo, and the/, 'The'));
  }
  await deleteManifests(session, asked);
  console.log(`Cluster ${metadata.name} has been given back, and no node was restarted.`);
}
