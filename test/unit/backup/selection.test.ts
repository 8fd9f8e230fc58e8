import { expect } from 'chai';
import { restoreSpec } from '../../../shared/backup/restore.ts';
import { refuseClashes, targetsOf } from '../../../worker/backup/selection.ts';

const contents = {
  snapshot: 'nightly',
  indices: ['orders', 'orders-old', 'a.b', 'axb', '.kibana_1', '.opendistro_security', '.ds-events-000001'],
  data_streams: ['events'],
};
const made = (request) => targetsOf(contents, request).indices;

describe('what a restore takes', () => {
  it('is every index and data stream without a leading dot, by default', () => {
    expect(targetsOf(contents, {})).to.eql({
      sources: ['a.b', 'axb', 'orders', 'orders-old', 'events'],
      indices: ['a.b', 'axb', 'orders', 'orders-old', '.ds-events-000001'],
      streams: ['events'],
    });
  });

  it('follows names, patterns and exclusions in their order', () => {
    expect(made({ indices: ['orders*', '-*-old', 'a.*'] })).to.eql(['orders', 'a.b']);
    expect(made({ indices: ['-a*', '-events'] })).to.eql(['orders', 'orders-old']);
  });

  it('is the security index only by its name', () => {
    expect(made({ indices: ['*', '.*', '.opendistro*'] }))
      .to.include('.kibana_1')
      .and.not.include('.opendistro_security');
    expect(made({ indices: ['.opendistro_security'] })).to.eql(['.opendistro_security']);
  });

  it('renames a data stream with its indices', () => {
    const request = { indices: ['orders', 'events'], renamePattern: '(.+)', renameReplacement: 'old-$1' };
    expect(targetsOf(contents, request)).to.deep.include({
      indices: ['old-orders', '.ds-old-events-000001'],
      streams: ['old-events'],
    });
  });

  for (const [request, message] of [
    [{ indices: ['order'] }, /has no index "order"/],
    [{ indices: ['z*'] }, /no index that matches "z\*"/],
    [{ renamePattern: '(', renameReplacement: 'x' }, /renamePattern cannot be used/],
    [{ renamePattern: 'orders', renameReplacement: '$1' }, /cannot be renamed/],
    [{ renamePattern: '^orders$', renameReplacement: '.opendistro_security' }, /cannot be renamed/],
    [{ indices: ['orders'], includeGlobalState: true }, /Add "events" to indices/],
  ]) {
    it(`refuses ${JSON.stringify(request)}`, () => expect(() => made(request)).to.throw(message));
  }

  it('replaces an index only when told to, and never a data stream or an alias', () => {
    const clash = (indices, dataStreams, replace) => () =>
      refuseClashes(targetsOf(contents, {}), { indices, dataStreams }, replace);
    const closed = [{ name: 'orders', open: false, aliases: [] }];
    expect(clash(closed, [], false)).to.throw(/Index "orders" exists/);
    expect(clash(closed, [], true)).not.to.throw();
    expect(clash([], ['events'], true)).to.throw(/"events" exists as a data stream or an alias/);
    expect(clash([{ name: 'other', aliases: ['orders'] }], [], true)).to.throw(/"orders" exists as/);
  });

  it('has no name that could reach another object', () => {
    const valid = { opensearchCluster: { name: 'logs' }, repository: 'backups', snapshot: 'nightly-7' };
    const accepts = (changes) => restoreSpec.safeParse({ ...valid, ...changes }).success;
    expect(accepts({ indices: ['orders'] })).to.equal(true);
    for (const name of ['*', 'a*', 'a,b', '..', '../a', '_all', '', 'a b', 'a%2f'])
      expect([accepts({ repository: name }), accepts({ snapshot: name })], name).to.eql([false, false]);
    for (const name of ['a,b', 'a/b', '_all', '', '<a-{now}>', 'remote:a'])
      expect(accepts({ indices: [name] }), name).to.equal(false);
  });
});
