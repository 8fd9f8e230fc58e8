import { expect } from 'chai';
import { givenRevision, security } from './given.ts';

describe('monitoring and gRPC in a revision', () => {
  const pluginsOf = (general) => givenRevision({ general }).configMap.data.plugins;

  it('change nothing while they are off, and nor does what only Prometheus sees', () => {
    const off = { grpc: { enable: false, port: 9500 }, monitoring: { enable: false, pluginUrl: 'x' } };
    const beside = { dashboards: { enable: true }, networkPolicy: { enable: true } };
    expect(givenRevision({ general: off, ...beside })).to.eql(givenRevision());
    const idWith = (fields) => givenRevision({ general: { monitoring: { enable: true, ...fields } } }).id;
    expect(idWith({ scrapeInterval: '5s', monitoringUserSecret: 'mine' })).to.equal(idWith({}));
  });

  it("install the exporter of the cluster's version, once", () => {
    const monitoring = { enable: true };
    expect(pluginsOf({ monitoring })).to.equal(
      'https://github.com/opensearch-project/opensearch-prometheus-exporter/releases/download/3.5.0.0/prometheus-exporter-3.5.0.0.zip',
    );
    expect(pluginsOf({ monitoring: { ...monitoring, pluginUrl: 'mirror.zip' }, pluginsList: ['a'] })).to.equal(
      'a\nmirror.zip',
    );
    expect(pluginsOf({ monitoring, pluginsList: ['prometheus-exporter'] })).to.equal('prometheus-exporter');
  });

  it('serve gRPC without TLS only where security is off', () => {
    const settingsWith = (enabled) =>
      JSON.parse(
        givenRevision({ general: { grpc: { enable: true } } }, { security: { ...security, enabled } }).configMap.data[
          'opensearch.yml'
        ],
      );
    expect(settingsWith(false)).to.deep.include({
      'aux.transport.types': ['transport-grpc'],
      'aux.transport.transport-grpc.port': '9400',
    });
    expect(settingsWith(true)).to.deep.include({ 'aux.transport.types': ['secure-transport-grpc'] });
  });
});
