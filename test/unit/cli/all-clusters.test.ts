import { expect } from 'chai';
import { range } from 'es-toolkit';
import { describeAllClusters, readAllClusters } from '../../../controller/cli/all-clusters.ts';

const holds = (type, reason = type, status = 'True') => ({ type, status, reason, message: `About ${type}.` });
const notReady = holds('Ready', 'Forming', 'False');

const cluster = (name, conditions = [], more = {}) => ({
  metadata: { namespace: 'team', name, generation: 1 },
  status: { observedGeneration: 1, health: 'green', phase: 'Running', clusterUUID: 'uuid', conditions, ...more },
});

async function read(resources) {
  const requests = [];
  const answer = (reply) => async (kind) => (requests.push(kind.plural), reply);
  const kubernetes = { list: answer(resources), get: answer(undefined) };
  return { requests, ...(await readAllClusters({ kubernetes, namespace: 'team' }, {})) };
}

describe('status --all-namespaces', () => {
  it('puts what fails now before what will fail, and that before advice', async () => {
    const ordered = [
      cluster('red', [], { health: 'red' }),
      cluster('silent', [], { health: 'unknown' }),
      cluster('blocked-and-full', [holds('DiskPressure'), holds('WritesBlocked')]),
      cluster('blocked', [holds('WritesBlocked')]),
      cluster('full', [holds('DiskPressure')]),
      cluster('never-formed', [holds('Stalled', 'CrashLoop')], { health: 'unknown', clusterUUID: undefined }),
      cluster('backup', [holds('BackupFailing')]),
      cluster('yellow', [], { health: 'yellow' }),
      cluster('hot', [holds('HotNode')]),
      cluster('dashboards', [holds('DashboardsReady', 'Starting', 'False')]),
      cluster('forming', [notReady], { health: 'unknown', clusterUUID: undefined }),
      { metadata: { namespace: 'team', name: 'unseen', generation: 1 } },
      cluster('asleep', [notReady], { health: 'unknown', phase: 'Hibernated' }),
      cluster('fine', [holds('Ready'), holds('DashboardsReady'), holds('Stalled', 'NoObstacle', 'False')]),
      cluster('of-a-newer-operator', [], { phase: 'Unheard' }),
    ];
    const { clusters } = await read(ordered.toReversed());
    expect(clusters.map(({ name }) => name)).to.eql(ordered.map(({ metadata }) => metadata.name));
  });

  it('shows the most telling finding, how many more there are, and the age of the backup', async () => {
    const backup = { lastGoodAt: new Date(Date.now() - 5.5 * 3_600_000).toISOString() };
    const lines = describeAllClusters(
      await read([
        cluster('logs', [holds('BackupFailing'), holds('MmapDisabled'), holds('WritesBlocked')], { backup }),
        cluster('shop', [holds('HotNode'), holds('Stalled', 'CrashLoop')]),
      ]),
    );
    expect(lines[1]).to.match(/logs .* 5h +.*WritesBlocked and 2 more/);
    expect(lines[2]).to.match(/shop .* none +.*Stalled \(CrashLoop\) and 1 more/);
  });

  it('makes one list and reads two Leases for 1,000 clusters', async () => {
    const { requests } = await read(range(1000).map((number) => cluster(`c${number}`)));
    expect(requests).to.eql(['opensearchclusters', 'leases', 'leases']);
  });
});
