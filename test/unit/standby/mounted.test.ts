import { expect } from 'chai';
import { packNames } from '../../../worker/backup/counts.ts';
import { keptForMounts } from '../../../worker/standby/mounted.ts';
import { backup } from '../backup/repository-given.ts';
import { indexListOf } from '../backup/restore-given.ts';

describe('a standby whose source has mounted an index', () => {
  const before = {
    copies: ['mounted', 'deleted', 'live'].map((source) => ({ source })),
    aliases: ['mounted', 'deleted'].map((index) => ({ index, alias: 'all', definition: '{"is_write_index":true}' })),
  };
  const plain = backup(3, { live: 1 });
  const next = { ...plain, metadata: { ...plain.metadata, mounted: packNames(['mounted']) } };
  const indexList = indexListOf({ mounted: {}, deleted: {}, live: {} });
  const kept = (patterns?, lost = false) => keptForMounts(before, next, patterns, { indexList, isLost: () => lost });

  it('keeps its copy and its alias, but not those of a deleted index', () =>
    expect(kept()).to.eql({
      copies: [{ source: 'mounted' }],
      aliases: [{ index: 'mounted', alias: 'all', definition: '{"is_write_index":false}' }],
    }));

  it('gives up a copy that it no longer follows, or has lost', () => {
    expect(kept(['l*']).copies).to.eql([]);
    expect(kept(undefined, true).copies).to.eql([]);
  });
});
