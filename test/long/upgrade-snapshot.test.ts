import { expect } from 'chai';
import { BACKUPS, fsRepository, sharedClaim, sharedVolume, snapshotsIn } from '../harness/backups.ts';
import { cleanUpClusters, givenCluster } from '../harness/given.ts';
import { eventually } from '../harness/wait.ts';

describe('the snapshot before an upgrade', () => {
  cleanUpClusters();

  it('holds the upgrade while it fails, and is taken on the old version', async () => {
    const general = { additionalVolumes: [sharedVolume], snapshotRepositories: [fsRepository('backups')] };
    const spec = { general, backup: { repository: 'backups' } };
    const cluster = await givenCluster({ secure: false, objects: [sharedClaim], spec });
    await eventually('the client Service', () => cluster.call('GET', '/'));
    await cluster.createIndex('orders', { number_of_replicas: 0 });
    await cluster.addDocuments('orders', 100);
    const [pod] = await cluster.pods();
    const chmod = (mode) =>
      cluster.kubectl(['exec', pod.metadata.name, '-c', 'opensearch', '--', 'chmod', mode, `${BACKUPS}/backups`]);

    await chmod('a-w');
    await cluster.patch({ general: { version: '3.5.0' } });
    await cluster.reports(/^Stalled SnapshotBeforeUpgrade: The upgrade to 3.5.0 waits .* has failed/);
    expect((await cluster.pods())[0].metadata.uid).to.equal(pod.metadata.uid);
    expect(await cluster.status()).to.include({ phase: 'Upgrading', version: '2.19.1' });

    await chmod('u+w');
    await cluster.kubectl(['delete', 'opensearchsnapshots', '--all']);
    const { status } = await cluster.ready();
    expect(status.version).to.equal('3.5.0');
    const stored = await eventually('the client Service', () => snapshotsIn(cluster, 'backups'));
    expect(stored).to.have.length(1);
    expect(stored[0]).to.include({ snapshot: status.backup.lastGoodSnapshot, state: 'SUCCESS', version: '2.19.1' });
    expect(stored[0].indices).to.include('orders');
  });
});
