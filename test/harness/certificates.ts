import { X509Certificate } from 'node:crypto';
import { annotations } from '../../shared/names.ts';
import type { Cluster } from './cluster.ts';
import { eventually } from './wait.ts';

export const secret = (name: string, stringData: object) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name },
  stringData,
});

/** What each node serves on its HTTP port, verified as a client of the Service would. */
export async function servedCertificates(cluster: Cluster) {
  const { host: servername } = await cluster.endpoint();
  const ask = ({ status }) => cluster.request('GET', '/', undefined, { host: status.podIP, servername });
  return (await Promise.all((await cluster.pods()).map(ask))).map(({ certificate }) => certificate);
}

export const everyNodeServes = (
  cluster: Cluster,
  what: string,
  check: (served: X509Certificate) => boolean,
  seconds = 90,
) =>
  eventually(
    `every node to serve ${what}`,
    async () => {
      const served = await servedCertificates(cluster);
      return served.length > 0 && served.every(check) && served;
    },
    { seconds, everyMs: 1000 },
  );

/** Differs after a pod has been replaced or its node has restarted. */
export const lives = async (cluster: Cluster) =>
  (await cluster.pods()).map(({ metadata, status }) => `${metadata.uid}/${status.containerStatuses?.[0].restartCount}`);

/** Asks for a new CA, and waits until clients are given no other. */
export async function rotateCa(cluster: Cluster) {
  const readBundle = () => cluster.secret(`${cluster.name}-ca`, 'ca.crt');
  const old = await readBundle();
  await cluster.kubectl([
    'annotate',
    'opensearchclusters',
    cluster.name,
    '--overwrite',
    `${annotations.rotateCa}=${Date.now()}`,
  ]);
  await cluster.until('the old CA to be dropped', async () => !(await readBundle()).includes(old), { seconds: 180 });
  await eventually('the last check to begin', async () => (await cluster.condition('Ready')).status !== 'True');
  await cluster.ready();
  return { old, current: new X509Certificate(await readBundle()) };
}
