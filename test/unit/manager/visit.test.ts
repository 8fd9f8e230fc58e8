import { expect } from 'chai';
import { toMerged } from 'es-toolkit';
import { visitOf } from '../../../controller/reconcile/visit.ts';
import { pool } from '../../harness/given.ts';

const ref = { namespace: 'default', name: 'logs' };
const inMinutes = (minutes) => new Date(Date.now() + minutes * 60_000).toISOString();

const PLAIN = {
  metadata: ref,
  spec: { general: { version: '2.19.1' }, nodePools: [pool('nodes', 3)] },
  status: { conditions: [{ type: 'Ready', status: 'True' }] },
};

function visit({ cordoned = false, roles = [], containerStatuses = [], isRevisit = true, ...changes }) {
  const cluster = toMerged(PLAIN, changes);
  const held = {
    Pod: [{ spec: { nodeName: 'node-1' }, status: { phase: 'Running', containerStatuses } }],
    OpensearchRole: roles,
  };
  const cache = {
    has: () => true,
    get: () => cluster,
    list: () => [cluster],
    ofCluster: ({ kind }) => held[kind] ?? [],
  };
  const machines = { all: () => new Map([['node-1', { cordoned, taints: [] }]]) };
  return visitOf({ cache, machines, isRevisit } as never, ref);
}

describe('a cluster at rest', () => {
  it('is quiet if it waits for nothing', () => {
    expect(visit({})).to.eql({ isQuiet: true, dueAt: Infinity, fleetSize: 1 });
  });

  const failedRole = { metadata: ref, spec: { opensearchCluster: ref }, status: { sync: { failure: {} } } };
  const refusedRole = { ...failedRole, status: { conditions: [{ type: 'Ready', reason: 'KubernetesRefused' }] } };
  const having = (type, reason) => ({ status: { conditions: [...PLAIN.status.conditions, { type, reason }] } });
  const waiting = {
    'has just changed': { isRevisit: false },
    'is not ready': { status: { conditions: [{ type: 'Ready', status: 'False' }] } },
    'is a standby': { status: { standby: {} } },
    'has a peer': { spec: { allowRemoteClusters: [{ name: 'search' }] } },
    'is exposed': { spec: { expose: {} } },
    "sets the lifetime of Dashboards' certificate": { spec: { dashboards: { tls: { duration: '30m' } } } },
    'has a declared object that has failed': { roles: [failedRole] },
    'has a declared object whose Secret was refused': { roles: [refusedRole] },
    "has had Dashboards' objects refused": having('DashboardsReady', 'KubernetesRefused'),
    "has had its CA's ConfigMap refused": having('CaNotPublished', 'Any'),
    'lacks the CRD of its ServiceMonitor': having('MonitoringReady', 'ServiceMonitorsUnknown'),
    "has an ended worker's sidecar running": { containerStatuses: [{ name: 'worker', state: { terminated: {} } }] },
    'has a pod on a cordoned machine': { cordoned: true },
  };
  for (const [what, changes] of Object.entries(waiting))
    it(`is not quiet if it ${what}`, () => void expect(visit(changes).isQuiet).to.equal(false));

  const at = inMinutes(3);
  const schedule = { repository: 'backups', schedule: '0 3 * * *' };
  const deadlines = {
    "its observer's successor": [
      { status: { record: { jobs: [{ lane: 'observe', createdAt: '2030-01-01T00:00:00Z' }] } } },
      '2030-01-01T00:57:00Z',
    ],
    'a retry': [{ status: { record: { retries: { old: { notBefore: inMinutes(-9) }, new: { notBefore: at } } } } }, at],
    'a repair of its settings': [{ status: { record: { settingsWatch: { repairs: { notBefore: at } } } } }, at],
    'the end of the wait for a restarted node': [{ status: { record: { recovering: at } } }, at],
    'a backup that is overdue': [
      { spec: { backup: schedule }, status: { backup: { scheduledUntil: '2030-01-01T00:00:00Z' } } },
      '2030-01-01T03:05:00Z',
    ],
  };
  for (const [what, [changes, time]] of Object.entries(deadlines))
    it(`is due for ${what}`, () => void expect(visit(changes).dueAt).to.equal(Date.parse(time)));
});
