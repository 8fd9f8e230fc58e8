import { expect } from 'chai';
import { range } from 'es-toolkit';
import { neededSnapshots } from '../../../controller/resources/backup/history.ts';
import { OPERATOR } from '../../../shared/names.ts';
import { lostIndices } from '../../../worker/backup/collapse.ts';
import { buildMetadata } from '../../../worker/backup/snapshot-request.ts';
import { refuseTooManyShards } from '../../../worker/restore/capacity.ts';
import { refuseUnmountable } from '../../../worker/restore/mount.ts';
import { cleanUp, givenJob, givenOpenSearch } from '../worker/given.ts';
import { backup } from './repository-given.ts';
import { indexListOf, restoreStateOf } from './restore-given.ts';

describe('a mount', () => {
  it('is refused for what must take writes', () => {
    const security = { source: '.opendistro_security', name: '.opendistro_security' };
    expect(() => refuseUnmountable([security])).to.throw('security index');
    expect(() => refuseUnmountable([{ source: 'events', name: 'old', backing: [] }])).to.throw('"events" cannot');
    refuseUnmountable([{ source: '.ds-events-000001', name: 'old' }]);
  });

  it('keeps its snapshot from retention after it has failed, because that may be the only copy', () => {
    function needs(spec, phase) {
      const restore = { metadata: { name: 'again' }, spec: { snapshot: 'old', ...spec }, status: { phase } };
      const cache = { has: () => true, ofCluster: ({ kind }) => (kind === 'OpenSearchRestore' ? [restore] : []) };
      return neededSnapshots({ cache }, { spec: {} }, {}).map(({ snapshot }) => snapshot);
    }
    expect(needs({ searchable: true }, 'Failed')).to.eql(['old']);
    expect([...needs({ searchable: true }, 'Complete'), ...needs({}, 'Failed')]).to.eql([]);
    expect(needs({ searchable: true, snapshot: '_latest' }, 'Failed')).to.eql([]);
  });

  it('needs shards only for the copy that verifies a replacement', () => {
    const restore = restoreStateOf(['old'], { shardLimit: 3 }, { mount: { replicas: 1 } });
    const sizes = new Map([['old', { shards: 5, bytes: 1 }]]);
    refuseTooManyShards(indexListOf({}), restore, sizes);
    expect(() => refuseTooManyShards(indexListOf({ old: {} }), restore, sizes)).to.throw('at least 5 more shards');
  });
});

describe('the backup after an index has been mounted', () => {
  const metadataWith = (mounted) =>
    buildMetadata({ name: 'logs' }, { owner: 'me', scheduled: true }, [['new', 1]], mounted);

  it('has lost only the indices that are not mounted', async () => {
    const full = backup(1, { old: 500, deleted: 500, new: 1 });
    const later = backup(2, { new: 1 }, { metadata: metadataWith(['old']) });
    expect(await lostIndices(full, later, full.indices)).to.eql(['deleted']);
  });

  it('stays within the size of its metadata, and still knows the index that is in no series', async () => {
    const metadata = metadataWith([...range(100, 900).map((number) => `logs-000${number}`), 'old']);
    expect(JSON.stringify(metadata).length).to.be.below(1024);
    expect(await lostIndices(backup(1, { old: 5, new: 1 }), backup(2, { new: 1 }, { metadata }), ['old'])).to.eql([]);
  });
});

describe('the repositories Job, with a mounted index', () => {
  afterEach(cleanUp);

  async function declare(repositories) {
    const fake = await givenOpenSearch();
    const registered = (name) => ({ type: 'fs', settings: { location: `/mnt/${name}`, managed_by: OPERATOR } });
    const searchable_snapshot = { repository: 'archive', snapshot_id: { name: 'day-1' } };
    const metadata = { indices: { old: { settings: { index: { searchable_snapshot } } } } };
    fake.intercept = ({ path, query }) => {
      if (query.get('filter_path')?.includes('searchable')) return [200, { cluster_uuid: 'uuid-1', metadata }];
      if (path === '/_snapshot') return [200, { archive: registered('archive'), unused: registered('unused') }];
      return path.startsWith('/_snapshot/') ? [200, { acknowledged: true }] : undefined;
    };
    const job = givenJob(fake, 'repositories', { repositories });
    await job.exit;
    const writes = fake.calls.filter(({ method }) => method !== 'GET').map(({ method, path }) => `${method} ${path}`);
    return { ...job.get('result'), writes };
  }

  it('neither removes nor moves its repository, and goes on with the others', async () => {
    const moved = { name: 'archive', definition: { type: 'fs', settings: { location: '/mnt/elsewhere' } } };
    for (const repositories of [[], [moved]]) {
      const { reason, message, writes } = await declare(repositories);
      expect(reason).to.equal('RepositoryMounted');
      expect(message).to.include('"old"');
      expect(writes).to.eql(['DELETE /_snapshot/unused']);
    }
  });
});
