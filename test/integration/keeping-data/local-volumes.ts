import { expect } from 'chai';
import { budgets, configMaps, persistentVolumes } from '../../../shared/kubernetes/kinds.ts';
import { budgetName, labels } from '../../../shared/names.ts';
import { givenResource, kubernetes, until } from './given.ts';

const localVolume = (name) => ({
  metadata: { name },
  spec: {
    capacity: { storage: '2Gi' },
    accessModes: ['ReadWriteOnce'],
    local: { path: '/disk' },
    nodeAffinity: {
      required: {
        nodeSelectorTerms: [{ matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values: ['a'] }] }],
      },
    },
  },
});

/** Plays the observers that have been asked for the last copies. */
async function report({ namespace }, lastCopies) {
  const all = await kubernetes.list(configMaps, namespace, { labelSelector: `${labels.operation}=observe` });
  const asked = all.filter(({ data }) => JSON.parse(data.request).input.lastCopies && data.observation);
  expect(asked).not.to.eql([]);
  for (const { metadata, data } of asked) {
    const observation = JSON.stringify({ ...JSON.parse(data.observation), lastCopies });
    await kubernetes.patch(configMaps, metadata, { data: { observation } });
  }
}

export function describeLocalVolumes() {
  it("is under the cluster's budget alone, which is open only while no node is known to have a last copy", async () => {
    await kubernetes.create(persistentVolumes, localVolume('logs-local-1'));
    const logs = await givenResource({ component: 'local', pdb: { enable: true, maxUnavailable: 2 } });
    await logs.form();
    const allows = (maxUnavailable) =>
      until(`a budget of ${maxUnavailable}`, async () => {
        const all = await kubernetes.list(budgets, logs.namespace);
        return expect(all.map(({ metadata, spec }) => [metadata.name, spec.maxUnavailable])).to.eql([
          [budgetName('logs'), maxUnavailable],
        ]);
      });
    await allows(0);

    // Only the volume of logs-local-1 is local.
    await report(logs, [{ node: 'logs-local-0', index: 'scratch' }]);
    await allows(1);

    await report(logs, [{ node: 'logs-local-1', index: 'scratch' }]);
    await allows(0);
    expect((await until('the warning', () => logs.condition('EvictionBlocked'))).message).to.include(
      'logs-local-1 has the only copy of a shard of index "scratch" on a local volume',
    );
  });
}
