/** What goes wrong. Each resolves to what it has hit, or to nothing if it found no victim. */
import { setTimeout as sleep } from 'node:timers/promises';
import { isWorking } from '../harness/drain-watch.ts';
import { isPodReady } from '../harness/kubernetes.ts';
import { leaderPod } from '../harness/operator.ts';
import { killContainers, killController, killNode, restartApiServer, reviveNode } from '../harness/sandbox-powers.ts';
import { eventually } from '../harness/wait.ts';
import type { Run } from './run.ts';

export const awaitLeader = () => eventually('a leader', leaderPod, { seconds: 180 });

async function kill(pod) {
  return pod && (await killContainers(pod)) > 0 ? pod.metadata.name : undefined;
}

/** The draw is made first, so that the steps of a seed do not depend on what is running. */
const oneOf = <T>(all: T[], draw: number) => all[draw % all.length];

/** These may end the leader's process. It exits if the API server is away for two thirds of the Lease's duration. */
export const ENDING_THE_LEADER = ['leader', 'both controllers', 'API server'];

export const faults: Record<string, (run: Run, draw: number) => Promise<string | undefined>> = {
  pod: async ({ cluster }, draw) => kill(oneOf((await cluster.pods()).filter(isPodReady), draw)),

  async worker({ cluster }) {
    const running = (await cluster.workerPods()).filter(isWorking);
    return kill(running.find(({ metadata }) => !metadata.name.includes('-observe-')) ?? running[0]);
  },

  leader: async () => kill(await awaitLeader()),

  'both controllers': async () => ((await killController()) > 0 ? 'every replica' : undefined),

  'API server': async () => (await restartApiServer(), 'kube-apiserver'),

  /** Kubernetes marks the node as not ready after about 45 s, so it returns before that or after. */
  async 'Kubernetes node'({ spared }, draw) {
    const machine = oneOf(
      ['node-2', 'node-3'].filter((one) => one !== spared),
      draw,
    );
    await killNode(machine);
    await sleep(10_000 + (draw % 60) * 1000);
    await reviveNode(machine);
    return machine;
  },
};
