import { expect } from 'chai';
import { watchMachines } from '../../../controller/runtime/machines.ts';
import { nodes } from '../../../shared/kubernetes/kinds.ts';
import { confined, kubernetes, operator, until } from './given.ts';

export function describeMachines() {
  let stop: AbortController;
  const watchAs = (client) =>
    watchMachines({ client, log: { log() {} }, signal: stop.signal, namespaces: [] } as never);
  beforeEach(() => (stop = new AbortController()));
  afterEach(() => stop.abort());

  it('tells of a new Node, a cordon and a deletion, but of no heartbeat', async () => {
    const ref = { name: 'watched' };
    async function beat(lastHeartbeatTime: string) {
      const conditions = [{ type: 'Ready', status: 'True', lastHeartbeatTime }];
      await kubernetes.replaceStatus(nodes, { ...(await kubernetes.get(nodes, ref)), status: { conditions } });
    }
    const machines = watchAs(operator);
    const seen = [];
    machines.onChange((name) => name === ref.name && seen.push(machines.all()?.get(name)));
    await until('the first list', () => machines.all());
    await kubernetes.create(nodes, { metadata: ref });
    for (const second of [1, 2, 3]) await beat(`2030-01-01T00:00:0${second}Z`);
    await kubernetes.patch(nodes, ref, { spec: { unschedulable: true } });
    await kubernetes.delete(nodes, ref);
    await until('the deletion', () => seen.includes(undefined));
    expect(seen.map((machine) => machine && [machine.ready, machine.cordoned])).to.eql([
      [false, false],
      [true, false],
      [true, true],
      undefined,
    ]);
  });

  it('knows nothing, which is not "none", with the rights of a single namespace', async () => {
    const machines = watchAs(confined);
    await until('the refusal', () => machines.watcher.problem);
    expect(machines.all()).to.equal(undefined);
  });
}
