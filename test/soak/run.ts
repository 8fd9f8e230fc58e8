/** The seed, the length and the cluster of a soak. */
import { randomInt } from 'node:crypto';
import { BACKUPS, fsRepository, sharedClaim, sharedVolume } from '../harness/backups.ts';
import { givenCluster, pool } from '../harness/given.ts';
import { randomFrom } from '../unit/simulation/random.ts';

export const SEED = Number(process.env.E2E_SEED ?? randomInt(1_000_000));
export const MINUTES = Number(process.env.E2E_MINUTES ?? 45);

export const POOL = 'nodes';

export const say = (text: string) => console.log(`      ${new Date().toISOString().slice(11, 19)} ${text}`);

export type Run = Awaited<ReturnType<typeof startRun>>;

export async function startRun() {
  const general = {
    additionalConfig: { 'path.repo': BACKUPS },
    additionalVolumes: [sharedVolume],
    snapshotRepositories: [fsRepository('backups')],
  };
  const cluster = await givenCluster({ pools: [pool(POOL, 3)], objects: [sharedClaim], spec: { general } });
  return {
    cluster,
    witness: await cluster.startWitness({ minutes: MINUTES + 30 }),
    random: randomFrom(SEED),
    /** The last snapshot that became `Complete`, with the writes that were acknowledged before it was asked for. */
    backup: undefined as { snapshot: string; ids: string[] } | undefined,
    /** The Kubernetes node of the leader, once no step may restart that replica. */
    spared: undefined as string | undefined,
  };
}

/** Draws every name once, in a random order, before it draws any again. */
export function drawing({ random }: Run, names: string[]) {
  let left: string[] = [];
  return (allowed = (_name: string) => true) => {
    if (!left.some(allowed)) left = [...names];
    return left.splice(left.indexOf(random.pick(left.filter(allowed))), 1)[0];
  };
}
