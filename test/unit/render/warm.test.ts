import { expect } from 'chai';
import { mountedRepositoryIssues } from '../../../controller/cluster/mounted-repositories.ts';
import { conflictsIn, subjectsIn } from '../../../controller/workloads/render/conflicts.ts';
import { givenCluster, givenRevision } from './given.ts';

const CACHE = 'node.search.cache.size';
const on = (version, roles, pool = {}) => ({ general: { version }, pool: { roles, diskSize: '10Gi', ...pool } });

describe("a warm pool's cache", () => {
  const cacheOf = (changes) => JSON.parse(givenRevision(changes).configMap.data['opensearch.yml'])[CACHE];
  const gibibytes = (count) => `${count * 2 ** 30}b`;

  it('is sized from the volume, for the role that serves mounted indices in that version', () => {
    expect(cacheOf(on('3.5.0', ['warm']))).to.equal(gibibytes(8));
    expect(cacheOf(on('2.19.1', ['search', 'ingest']))).to.equal(gibibytes(8));
    expect(cacheOf(on('3.5.0', ['data', 'warm']))).to.equal(gibibytes(2.5));
    expect(cacheOf(on('3.5.0', ['warm'], { persistence: { emptyDir: { sizeLimit: '5Gi' } } }))).to.equal(gibibytes(4));
    expect(cacheOf(on('3.5.0', ['warm'], { additionalConfig: { [CACHE]: '1gb' } }))).to.equal('1gb');
    for (const changes of [on('3.5.0', ['search']), on('2.19.1', ['data', 'warm']), on('3.5.0', ['data'])])
      expect(cacheOf(changes)).to.equal(undefined);
  });

  it("is left to OpenSearch on a host's disk, and is never sized for an expansion that has not happened", () => {
    expect(cacheOf(on('3.5.0', ['warm'], { persistence: { hostPath: { path: '/disk' } } }))).to.equal(undefined);
    const asked = givenRevision(on('3.5.0', ['warm']));
    const real = givenRevision(on('3.5.0', ['warm']), { smallestClaims: { [asked.pool]: 5 * 2 ** 30 } });
    expect(JSON.parse(real.configMap.data['opensearch.yml'])[CACHE]).to.equal(gibibytes(4));
    expect(real.specDigest).to.equal(asked.specDigest);
  });

  it('restarts no node when the volume grows', () => {
    const [before, after] = ['10Gi', '20Gi'].map((diskSize) => givenRevision(on('3.5.0', ['warm'], { diskSize })));
    expect(after.specDigest).to.equal(before.specDigest);
    expect(after.id).not.to.equal(before.id);
  });
});

describe('the roles search and warm', () => {
  const refusal = (changes, accepted?) =>
    conflictsIn(givenCluster(changes), accepted && subjectsIn(givenCluster(accepted)))[0]?.message;

  it('are refused where the version lacks them, unless a pool that can start has had them', () => {
    const [early, combined] = [on('2.19.1', ['data', 'warm']), on('3.5.0', ['data', 'search'])];
    expect(refusal(early)).to.include('has no role warm');
    expect(refusal(early, early)).to.equal(undefined);
    expect(refusal(combined, combined)).to.include('does not start with search beside another role');
    for (const changes of [on('2.19.1', ['data', 'search']), on('3.5.0', ['search']), on('3.5.0', ['data', 'warm'])])
      expect(refusal(changes)).to.equal(undefined);
  });

  it('rule out autoscaling by a disk that the nodes do not report', () => {
    const autoscaling = { minReplicas: 1, maxReplicas: 3, diskPercent: 70 };
    expect(refusal(on('3.5.0', ['data', 'warm'], { autoscaling }))).to.include('diskPercent cannot size');
  });
});

describe('a repository that mounted indices read from', () => {
  const specWith = (settings?) =>
    givenCluster({ general: { snapshotRepositories: settings ? [{ name: 'backups', type: 's3', settings }] : [] } })
      .spec;
  const mounted = [{ repository: 'backups', location: 's3:logs/a', indices: 2 }];
  const refusal = (before, after) => mountedRepositoryIssues(specWith(before), specWith(after), mounted)[0]?.message;
  const here = { bucket: 'logs', base_path: 'a' };
  const elsewhere = { bucket: 'logs', base_path: 'b' };

  it('cannot be removed or moved', () => {
    expect(refusal(here, undefined)).to.include('cannot be removed while it holds the only copy of 2 mounted indices');
    expect(refusal(here, elsewhere)).to.include('cannot be moved');
  });

  it('can be tuned, put back, or left to whoever has registered it', () => {
    expect(refusal(here, { ...here, base_path: 'a/', compress: true })).to.equal(undefined);
    expect([refusal(elsewhere, here), refusal(undefined, here), refusal()]).to.eql([undefined, undefined, undefined]);
  });
});
