import { expect } from 'chai';
import { serviceMonitors } from '../../shared/kubernetes/kinds.ts';
import {
  change,
  condition,
  example,
  filesOf,
  get,
  orderOf,
  reports,
  runController,
  server,
  userOf,
} from './addons/given.ts';
import { definitionOf } from './manager/widgets.ts';

describe('monitoring, by the controller with its shipped rights', () => {
  runController();

  it('monitors without the CRD of ServiceMonitors, then with it, and never as the admin', async () => {
    const metricRelabelings = [{ action: 'drop', sourceLabels: ['index'], regex: 'tmp.*' }];
    const monitoring = { ...example.spec.general.monitoring, scrapeInterval: '15s', metricRelabelings };
    await change({ general: { monitoring } });
    expect(await condition('MonitoringReady')).to.include({ status: 'False', reason: 'ServiceMonitorsUnknown' });
    expect(await condition('Stalled')).to.include({ status: 'False' });

    const { spec, ...rest } = definitionOf(serviceMonitors);
    const input = {
      ...rest,
      metadata: { name: 'servicemonitors.monitoring.coreos.com' },
      spec: { ...spec, group: 'monitoring.coreos.com' },
    };
    await server.kubectl(['apply', '-f', '-'], { input });
    await reports('MonitoringReady', 'ServiceMonitorCreated');
    const monitor = await get(serviceMonitors, 'logs-monitor');
    const name = 'logs-security-monitoring';
    expect(monitor.metadata.labels).to.include({ release: 'prometheus' });
    expect(monitor.spec.endpoints).to.eql([
      {
        port: 'http',
        path: '/_prometheus/metrics',
        scheme: 'https',
        interval: '15s',
        metricRelabelings,
        basicAuth: { username: { name, key: 'username' }, password: { name, key: 'password' } },
        tlsConfig: { ca: { secret: { name, key: 'ca.crt' } }, serverName: 'logs.team.svc' },
      },
    ]);
    const { username, password } = await filesOf(name);
    expect(password).not.to.equal((await filesOf('logs-admin-password')).password);
    expect((await userOf(username)).opendistro_security_roles).to.eql(['operator_monitoring']);

    await change({ general: { monitoring: { enable: false } } });
    expect(await get(serviceMonitors, 'logs-monitor')).to.equal(undefined);
    expect((await orderOf('logs')).removed).to.deep.include({ file: 'internal_users', path: [username] });
  });
});
