import { expect } from 'chai';
import { UNSECURED } from '../../../controller/security/secure.ts';
import { givenRevision } from '../render/given.ts';
import { givenWorld } from './given.ts';

const ENABLED = 'plugins.security.system_indices.enabled';
const INDICES = 'plugins.security.system_indices.indices';

describe('system indices', () => {
  let secured;
  before(async () => (secured = (await givenWorld().reconcile()).node));

  const settingsOf = (changes, security = secured) =>
    JSON.parse(givenRevision(changes, { security }).configMap.data['opensearch.yml']);
  const protects = (settings, index) =>
    settings[INDICES].some((pattern) =>
      pattern.endsWith('*') ? index.startsWith(pattern.slice(0, -1)) : index === pattern,
    );

  it("are protected where plugins keep keys and credentials, and no index of a user's or of Dashboards is", () => {
    const settings = settingsOf({});
    expect(settings[ENABLED]).to.equal(true);
    const guarded = ['.plugins-ml-config', '.opensearch-notifications-config', '.ql-datasources'];
    const open = ['orders', '.kibana_1', '.ds-logs-000001'];
    expect([...guarded, ...open].filter((index) => protects(settings, index))).to.eql(guarded);
  });

  it("follow the cluster's or a pool's additionalConfig, in either spelling", () => {
    expect(String(settingsOf({ general: { additionalConfig: { [ENABLED]: 'false' } } })[ENABLED])).to.equal('false');
    const nested = { plugins: { security: { system_indices: { indices: ['.mine'] } } } };
    expect(settingsOf({ pool: { additionalConfig: nested } })).to.deep.include({
      [ENABLED]: true,
      [INDICES]: ['.mine'],
    });
  });

  it('are not mentioned to a node without security', () => {
    expect(settingsOf({}, UNSECURED.node)).not.to.have.any.keys(ENABLED, INDICES);
  });
});
