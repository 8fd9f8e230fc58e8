import { expect } from 'chai';
import { ignoredFields, ignoredWarning } from '../../../shared/api/cluster/ignored.ts';
import { volumeOwners } from '../../../shared/api/cluster/resource.ts';
import { milliseconds } from '../../../shared/api/duration.ts';
import { givenCluster } from '../render/given.ts';

const settingsOf = (additionalConfig) => givenCluster({ general: { additionalConfig } }).spec.general.additionalConfig;

describe("a cluster's spec", () => {
  it('fills in the defaults, also under keys left empty', () => {
    const { spec } = givenCluster({ updateStrategy: null, security: { config: null }, pool: { resources: null } });
    expect(spec).to.deep.include({
      updateStrategy: { maxUnavailable: 1, rejoinTimeout: '10m', steerSearches: true },
      clusterSettings: {},
    });
    expect([spec.general.httpPort, spec.nodePools[0].diskSize]).to.eql([9200, '30Gi']);
  });

  it('takes a small bare diskSize as gibibytes and a large one as bytes', () => {
    const sizes = [30, '30', 5368709120, '5G'].map(
      (diskSize) => givenCluster({ pool: { diskSize } }).spec.nodePools[0].diskSize,
    );
    expect(sizes).to.eql(['30Gi', '30Gi', '5368709120', '5G']);
  });

  it('flattens nested settings, and reads a list that is written as a string', () => {
    expect(settingsOf({ a: { b: 1 }, json: '["x", "007"]', yaml: '[x, 007]', pattern: '[a-z]+[0-9]' })).to.eql({
      'a.b': 1,
      json: ['x', '007'],
      yaml: ['x', '007'],
      pattern: '[a-z]+[0-9]',
    });
  });

  it('names a setting that is empty, ours, given twice or not a value', () => {
    expect(() => settingsOf({ 'a.b': null })).to.throw('a.b has no value');
    expect(() => settingsOf({ node: { name: 'x' } })).to.throw('node.name cannot be set here');
    expect(() => settingsOf({ 'a.b': 1, a: { b: 2 } })).to.throw('a.b is given twice');
    expect(() => settingsOf({ a: [{ b: 1 }] })).to.throw('a must be a string');
  });

  it('names a maintenance window that would never open', () => {
    const window = (fields) => () =>
      givenCluster({ updateStrategy: { maintenanceWindow: { schedule: '0 2 * * SAT', duration: '1h', ...fields } } });
    expect(window({ timeZone: 'Europe/Paris' })).not.to.throw();
    expect(window({ schedule: '0 25 * * *' })).to.throw('not a cron schedule');
    expect(window({ schedule: '0 2 31 2 *' })).to.throw('not a cron schedule');
    expect(window({ timeZone: 'Mars/Olympus' })).to.throw('not a time zone');
  });

  it('lists the fields that ask for something and have no effect', () => {
    const changes = {
      bootstrap: { jvm: '-Xmx1g' },
      initHelper: {},
      dashboards: { enable: false },
      general: { vendor: 'os' },
    };
    expect(ignoredFields(givenCluster(changes).spec)).to.eql(['spec.bootstrap', 'spec.general.vendor']);
    expect(ignoredFields(givenCluster().spec)).to.eql([]);
  });

  it('warns that a password and certificates protect nothing while security is off (F60)', () => {
    const warning = (http) =>
      ignoredWarning(
        givenCluster({
          security: { tls: { transport: { generate: true }, http }, config: { adminCredentialsSecret: { name: 'a' } } },
        }).spec,
      );
    expect(warning({ enabled: false })).to.match(
      /anybody .* can read and write: spec.security.config.adminCredentialsSecret, spec.security.tls.transport\.$/,
    );
    expect(warning({ generate: true })).to.equal(undefined);
    expect(ignoredWarning(givenCluster({ security: { enabled: false } }).spec)).to.equal(undefined);
  });

  it('owns volumes only when they are to be deleted with it', () => {
    expect(volumeOwners(givenCluster())).to.eql([]);
    expect(volumeOwners(givenCluster({ deletionPolicy: 'Delete' }))[0]).to.include({ name: 'logs' });
  });

  it('caps a stored duration that is beyond the limit, so that a deadline is a valid date (F43b)', () => {
    for (const absurd of ['9999999999h', `${'9'.repeat(31)}s`]) {
      const { rejoinTimeout } = givenCluster({ updateStrategy: { rejoinTimeout: absurd } }).spec.updateStrategy;
      expect(new Date(milliseconds(rejoinTimeout)).toISOString()).to.match(/^2262-/);
    }
  });

  it('reads durations as Go does', () => {
    expect(['1h30m', '1.5s', '250ms'].map(milliseconds)).to.eql([5_400_000, 1500, 250]);
    expect(() => milliseconds('10')).to.throw('"10" is not a duration');
  });
});
