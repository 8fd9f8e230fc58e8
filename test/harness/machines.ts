/** For scenarios that cordon the sandbox's Kubernetes nodes. */
import { expect } from 'chai';
import type { Cluster } from './cluster.ts';
import { kubectl } from './kubernetes.ts';
import { podUids } from './restart-watch.ts';
import { throughout } from './wait.ts';

/** A pool's fields. The sandbox's kube-proxy needs the Node node-1, so no scenario may delete that one. */
export const ON_FIRST_MACHINE = { nodeSelector: { 'kubernetes.io/hostname': 'node-1' } };
export const ON_OTHER_MACHINES = {
  affinity: {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: {
        nodeSelectorTerms: [
          { matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'NotIn', values: ['node-1'] }] },
        ],
      },
    },
  },
};

export const uncordonAll = () => kubectl(['uncordon', 'node-1', 'node-2', 'node-3']);

export const machineOf = async (cluster: Cluster, node: string) => (await cluster.get('pods', node))?.spec.nodeName;

/** `before` is from `podUids`. */
export const expectNoRestart = (cluster: Cluster, before: object) =>
  throughout(5, async () => {
    expect((await cluster.status()).record.disruption).to.equal(undefined);
    expect(await podUids(cluster)).to.eql(before);
  });
