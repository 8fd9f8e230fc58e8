import { expect } from 'chai';
import { manifest } from './validation.ts';

const general = {
  snapshotRepositories: [{ name: 'source', type: 'fs', settings: { location: '/a', readonly: true } }],
};
const withStandby = (fields = {}, rest = {}) =>
  manifest({ general, standby: { repository: 'source', ...fields }, ...rest });

const mistakes = {
  'a repository that is not declared': [withStandby({ repository: 'other' }), /standby.repository: .*must be among/],
  'backups to the followed repository': [withStandby({}, { backup: { repository: 'source' } }), /never writes/],
  restoreFrom: [withStandby({}, { restoreFrom: { repository: 'source', snapshot: '_latest' } }), /cannot be combined/],
  'the security index': [
    withStandby({ indices: ['*', '.opendistro_security'] }),
    /standby.indices: .*users of its own/,
  ],
  'polling without a pause': [withStandby({ pollInterval: '10ms' }), /pollInterval: .*at least 1s/],
};

export function describeStandby({ kubectl, send, tryOut, refusal }) {
  for (const [mistake, [input, message]] of Object.entries(mistakes)) {
    it(`is refused for ${mistake}`, async () => {
      expect(await refusal(tryOut(input))).to.match(message);
    });
  }

  it('keeps spec.standby from when it follows until it is promoted', async () => {
    await send(['create', '-f', '-'], withStandby({}, { name: 'standby' }));
    const patch = (body, ...flags) =>
      kubectl(['patch', 'opensearchclusters', 'standby', '--type=merge', '-p', JSON.stringify(body), ...flags]);
    const removal = () => refusal(patch({ spec: { standby: null } }, '--dry-run=server'));
    expect(await removal()).to.equal('accepted');
    await patch({ status: { standby: { since: '2030-01-01T00:00:00Z' } } }, '--subresource=status');
    expect(await removal()).to.equal('accepted');
    await patch({ status: { standby: { snapshot: 'first' } } }, '--subresource=status');
    expect(await removal()).to.include('only after the cluster has been promoted');
    await patch({ status: { standby: { promotedAt: '2030-01-02T00:00:00Z' } } }, '--subresource=status');
    expect(await removal()).to.equal('accepted');
  });
}
