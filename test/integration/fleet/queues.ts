import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { range } from 'es-toolkit';
import { restores } from '../../../shared/api/backup/restore.ts';
import { snapshots } from '../../../shared/api/backup/snapshot.ts';
import { clusters } from '../../../shared/api/cluster/resource.ts';
import { operationKind } from '../../../shared/api/operation/resource.ts';
import { refOf } from '../../harness/fleet/fleet.ts';
import { conditionOf } from '../../harness/kubernetes.ts';
import { eventually } from '../../harness/wait.ts';

const LENGTH = Number(process.env.QUEUE_LENGTH ?? 20);
const ADVANCES = 3;

/** Nobody plays the Jobs of these requests, so the first of each queue runs until it is deleted. */
const QUEUES = [
  { number: 5, kind: operationKind, spec: { type: 'Restart' } },
  { number: 6, kind: snapshots, spec: { repository: 'backups' } },
  { number: 7, kind: restores, spec: { repository: 'backups', snapshot: 'nightly' } },
];

/** It uses clusters 5 to 7 and then deletes them, because a running snapshot or `Restart` would hold up later rollouts. */
export function longQueues(given: () => { fleet }) {
  const { namespace } = refOf(0);
  const requestAt = (place: number) => ({ namespace, name: `request-${String(place).padStart(3, '0')}` });
  const statusWritesSince = (time: number, { plural }) =>
    given()
      .fleet.writesSince(time)
      .filter(({ resource, subresource }) => resource === plural && subresource === 'status');

  before(async () => {
    const { kubernetes } = given().fleet;
    const fill = async ({ number, kind, spec }) => {
      const opensearchCluster = { name: refOf(number).name };
      const create = (place) =>
        kubernetes.create(kind, { metadata: requestAt(place), spec: { opensearchCluster, ...spec } });
      for (const place of range(LENGTH)) await create(place);
      const isQueued = (request) => conditionOf(request, 'Ready')?.reason === 'Queued';
      const queued = async () => (await kubernetes.list(kind, namespace)).filter(isQueued).length;
      await eventually(`the queue of ${kind.plural}`, async () => (await queued()) === LENGTH - 1, { seconds: 120 });
    };
    await Promise.all(QUEUES.map(fill));
  });
  after(() => Promise.all(QUEUES.map(({ number }) => given().fleet.kubernetes.delete(clusters, refOf(number)))));

  it('writes no status of a request that waits', async () => {
    await sleep(1000);
    const since = Date.now();
    // Each edit brings a reconcile, as any change to the cluster's pods would.
    for (const deletionProtection of [true, false])
      for (const { number } of QUEUES) await given().fleet.edit(number, { deletionProtection });
    await sleep(1500);
    // The first of a queue does not wait, and may still be reporting the start of its Job.
    const writes = QUEUES.flatMap(({ kind }) => statusWritesSince(since, kind));
    expect(writes.filter(({ name }) => name !== requestAt(0).name)).to.eql([]);
  });

  it('writes a few statuses when the queue advances, however long it is', async () => {
    const { kubernetes } = given().fleet;
    const since = Date.now();
    const advance = async ({ kind }) => {
      for (const place of range(ADVANCES)) {
        await kubernetes.delete(kind, requestAt(place));
        const next = async () => conditionOf(await kubernetes.get(kind, requestAt(place + 1)), 'Ready');
        const isFirst = async () => !(await next()).message.includes(requestAt(place).name);
        await eventually('the next request', isFirst, { everyMs: 100 });
      }
    };
    await Promise.all(QUEUES.map(advance));
    await sleep(500);
    for (const { kind } of QUEUES) {
      expect(statusWritesSince(since, kind).length, kind.plural).to.be.within(ADVANCES, ADVANCES * 4);
    }
  });
}
