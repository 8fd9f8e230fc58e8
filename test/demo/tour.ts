import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { labels } from '../../shared/names.ts';
import { type Cluster, clusterAt } from '../harness/cluster.ts';
import { removeRelay } from '../harness/connection.ts';
import { diagnose } from '../harness/diagnosis.ts';
import { createNamespace, get } from '../harness/kubernetes.ts';
import { PROJECT } from '../harness/process.ts';
import { eventually } from '../harness/wait.ts';

const EXAMPLE = 'deploy/examples/minimal.yaml';
const NAMESPACE = 'opensearch-demo';

const heading = (text: string) => console.log(`\n== ${text}`);

async function indexAndFind(cluster: Cluster) {
  const { host, port } = await cluster.endpoint();
  heading(`Indexing and finding a document at https://${host}:${port}`);
  // The Service learns of ready pods a moment after the cluster does.
  const { certificate } = await eventually('the client Service', () => cluster.request('GET', '/'));
  console.log(
    `Verified the certificate ${certificate.subject.replaceAll('\n', ', ')} against Secret ${cluster.name}-ca.`,
  );
  const { result } = await cluster.call('PUT', '/greetings/_doc/1?refresh=true', {
    text: 'Hello from a Job-driven cluster',
  });
  console.log(`PUT /greetings/_doc/1: ${result}`);
  const [hit] = (await cluster.call('GET', '/greetings/_search?q=hello')).hits.hits;
  if (!hit) throw new Error('The search did not find the document.');
  console.log(`GET /greetings/_search?q=hello: ${JSON.stringify(hit._source)}`);
}

/** `kubectl` is how the user calls kubectl for this Kubernetes. */
export async function tour(kubectl: string) {
  const manifest = readFileSync(join(PROJECT, EXAMPLE), 'utf8');
  const cluster = clusterAt(NAMESPACE, parse(manifest).metadata.name);
  heading(`Applying ${EXAMPLE} in the namespace ${NAMESPACE}`);
  console.log(manifest);
  const isGoing = async () => (await get(undefined, 'namespaces', NAMESPACE))?.metadata.deletionTimestamp;
  await eventually(`the earlier namespace ${NAMESPACE} to go`, async () => !(await isGoing()), { seconds: 180 });
  await createNamespace(NAMESPACE);
  await cluster.kubectl(['apply', '-f', join(PROJECT, EXAMPLE)]);

  const start = Date.now();
  const elapsed = () => `${Math.round((Date.now() - start) / 1000)} s`.padStart(6);
  try {
    await cluster.ready({ seconds: 900, onChange: (summary) => console.log(`${elapsed()}  ${summary}`) });
    console.log(`\n${(await cluster.kubectl(['get', 'opensearchclusters.opensearch-operator.io'])).trimEnd()}`);
    await indexAndFind(cluster);
  } catch (error) {
    await diagnose(cluster);
    throw error;
  } finally {
    await removeRelay();
  }

  heading('The Jobs that ran');
  const isWindingUp = ({ metadata, status }) => metadata.labels[labels.operation] !== 'observe' && status.active;
  // Status follows a Job's result a few seconds before Kubernetes marks the Job complete.
  await eventually('the Jobs', async () => !(await cluster.jobs()).some(isWindingUp), { seconds: 10 }).catch(() => {});
  console.log((await cluster.kubectl(['get', 'jobs', '-L', labels.operation])).trimEnd());
  const [job] = await cluster.jobs('join');
  heading('How to go on');
  for (const command of [
    'get opensearchclusters,pods,jobs',
    ...(job ? [`logs job/${job.metadata.name}`] : []),
    `describe opensearchcluster ${cluster.name}`,
    `delete namespace ${NAMESPACE}`,
  ]) {
    console.log(`  ${kubectl} -n ${NAMESPACE} ${command}`);
  }
}
