import { mayBeBlocked } from '../../shared/checks/ism.ts';
import { readManagedStates } from '../gateway/policies.ts';
import type { Gateway } from '../gateway/transport.ts';

/** OpenSearch accepts a request line of 4 KiB. */
const NAMES_LENGTH = 3500;
const MAX_REQUESTS = 5;

function batchesOf(names: string[]) {
  const batches: string[][] = [];
  let room = 0;
  for (const name of names) {
    const length = encodeURIComponent(name).length + 1;
    if (length > room) {
      batches.push([]);
      room = NAMES_LENGTH;
    }
    batches.at(-1)?.push(name);
    room -= length;
  }
  return batches;
}

/**
 * Finds out which write blocks an ISM policy has set. A cluster may have thousands, so `ask` sends few requests and
 * leaves the other indices to its next call. It asks about an index again only if the answer was no.
 */
export function policyBlocks(gateway: Gateway) {
  let answers = new Map<string, { byPolicy: boolean; at: number }>();
  return {
    get: (index: string) => answers.get(index)?.byPolicy,
    async ask(blocked: string[], againAfterMs: number) {
      const wanted = new Set(blocked);
      answers = new Map([...answers].filter(([index]) => wanted.has(index)));
      const unasked = blocked.filter((index) => !answers.has(index));
      const old = [...answers].filter(([, { byPolicy, at }]) => !byPolicy && Date.now() - at > againAfterMs);
      for (const batch of batchesOf([...unasked, ...old.map(([index]) => index)]).slice(0, MAX_REQUESTS)) {
        const managed = await readManagedStates(gateway, batch);
        for (const index of batch) {
          const progress = managed.get(index);
          answers.set(index, { byPolicy: !!progress && mayBeBlocked(progress), at: Date.now() });
        }
      }
    },
  };
}
