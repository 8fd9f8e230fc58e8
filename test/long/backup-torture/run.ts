/** What the environment chooses, and one version's part in the test. */
import { join } from 'node:path';
import { fsRepository, sharedClaim, sharedVolume } from '../../harness/backups.ts';
import { givenCluster, pool } from '../../harness/given.ts';
import { get } from '../../harness/kubernetes.ts';
import { randomFrom } from '../../unit/simulation/random.ts';

const { env } = process;

export const SEED = Number(env.E2E_SEED ?? 1);
export const INTERRUPTIONS = Number(env.E2E_INTERRUPTIONS ?? 100);
export const VERSIONS = (env.E2E_VERSIONS ?? '2.19.1,3.5.0').split(',');
/** No further request is interrupted after this time. */
export const MINUTES = Number(env.E2E_MINUTES ?? Math.max(25, INTERRUPTIONS / 4));
/** The released operator has no `_latest`, replaces no data stream and reports no figures. */
export const ON_RELEASE = !!env.E2E_RELEASE;

export const REPOSITORY = 'backups';

export const elapsedSeconds = () => performance.now() / 1000;

export type Run = Awaited<ReturnType<typeof startRun>>;

export async function startRun(version: string, position: number) {
  const nodes = 1 + ((SEED + position) % 2);
  const say = (text: string) => console.log(`${elapsedSeconds().toFixed(1).padStart(7)} ${version.padEnd(6)} ${text}`);
  const cluster = await givenCluster({
    version,
    secure: false,
    pools: [pool('nodes', 1), pool('data', 1, ['data'])].slice(0, nodes),
    objects: [sharedClaim],
    spec: {
      general: {
        additionalVolumes: [sharedVolume],
        // A snapshot then takes a few seconds. Restores are slowed by a cluster setting, which can change as they run.
        snapshotRepositories: [fsRepository(REPOSITORY, { max_snapshot_bytes_per_sec: '80kb' })],
      },
      backup: { repository: REPOSITORY, retention: { keep: 2 } },
    },
  });
  const claim = await cluster.get('persistentvolumeclaims', sharedClaim.metadata.name);
  const volume = await get(undefined, 'persistentvolumes', claim.spec.volumeName);
  say(`Seed ${SEED}: ${nodes} node(s) in namespace ${cluster.namespace}, at ${new Date().toISOString()}.`);
  return {
    version,
    nodes,
    cluster,
    say,
    random: randomFrom(SEED * 1000 + position),
    /** The repository's files, which stay within reach while no node runs. */
    folder: join(volume.spec.hostPath.path, REPOSITORY),
  };
}
