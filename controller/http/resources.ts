/** The handlers that read or delete resources. */
import { streamSSE } from 'hono/streaming';
import * as z from 'zod';
import type { Stored } from '../../shared/kubernetes/api.ts';
import { collection, pathOf } from '../../shared/kubernetes/client.ts';
import { pods } from '../../shared/kubernetes/kinds.ts';
import { messageOf } from '../../shared/logging.ts';
import { labels, OPERATOR, WORKER_CONTAINER } from '../../shared/names.ts';
import { counted } from '../../shared/reason.ts';
import { clusterOf } from '../runtime/groups.ts';
import { parseReply } from './caller.ts';
import { KEY_HEADER } from './idempotency.ts';
import { Problem } from './problem.ts';
import { countParameter, getExisting, notFound, queryOf, withoutManagedFields } from './route.ts';
import type { ApiKind, ApiResource, Exchange } from './route.ts';

export const listQuery = z.strictObject({
  cluster: z.string().optional().describe('Only those that name this cluster in spec.opensearchCluster.'),
  labelSelector: z.string().optional().describe('As in Kubernetes.'),
  limit: countParameter(500, 100).describe('The most to read for one page. A filtered page may hold fewer, or none.'),
  continue: z.string().optional().describe('From the previous page.'),
});

export const deleteQuery = z.strictObject({
  uid: z.string().min(1).optional().describe('Refuse if the resource of this name has another UID.'),
});

export async function list(exchange: Exchange, kind: ApiKind) {
  const { http, caller, config, ref } = exchange;
  const { cluster, ...query } = queryOf(exchange, listQuery);
  const text = await caller.send({ method: 'GET', path: collection(kind, ref.namespace || undefined), query });
  const page = parseReply(text) as { items: Stored<ApiResource>[]; metadata: { continue?: string } };
  const items = page.items
    .filter(({ metadata }) => config.namespaces.length === 0 || config.namespaces.includes(metadata.namespace))
    .filter((item) => cluster === undefined || clusterOf(item)?.name === cluster);
  return http.json({ items: items.map(withoutManagedFields), continue: page.metadata.continue || undefined });
}

export async function read({ http, caller, ref }: Exchange, kind: ApiKind) {
  const text = await caller.send({ method: 'GET', path: pathOf(kind, ref) });
  return http.json(withoutManagedFields(parseReply(text) as ApiResource));
}

/** Permissions are checked only when a stream begins, so the timeout limits how long a revoked one still works. */
export const followQuery = z.strictObject({
  timeoutSeconds: countParameter(1800, 600).describe('The stream ends after this long. Ask again to go on.'),
});

const hasEnded = ({ status }: ApiResource) =>
  status?.conditions?.some(({ type, status }) => status === 'True' && ['Complete', 'Failed'].includes(type));

/** Streams server-sent events, each with the whole resource: `changed`, and finally `finished` or `deleted`. */
export async function follow(exchange: Exchange, kind: ApiKind) {
  const { http, client, log, ref, stopping } = exchange;
  const seconds = queryOf(exchange, followQuery).timeoutSeconds;
  const scope = { namespace: ref.namespace, fieldSelector: `metadata.name=${ref.name}` };
  const { items, resourceVersion } = await client.listWithVersion(kind, scope);
  const [first] = items;
  if (!first) throw notFound(kind, ref);
  const signal = AbortSignal.any([http.req.raw.signal, stopping]);

  return streamSSE(http, async (stream) => {
    async function isLast(resource: ApiResource, deleted = false) {
      const event = deleted ? 'deleted' : hasEnded(resource) ? 'finished' : 'changed';
      await stream.writeSSE({ event, data: JSON.stringify(withoutManagedFields(resource)) });
      return event !== 'changed';
    }
    try {
      if (await isLast(first)) return;
      for await (const { type, object } of client.watch(kind, scope, { resourceVersion, seconds, signal })) {
        // A bookmark comes about once a minute, and a comment keeps a proxy from closing the connection.
        if (type === 'BOOKMARK') await stream.write(':\n\n');
        else if (await isLast(object, type === 'DELETED')) return;
      }
    } catch (error) {
      if (!signal.aborted) log.warn(`A caller's stream of ${kind.plural} ended with an error: ${messageOf(error)}`);
    }
  });
}

const MAX_CHARACTERS_FOR_EACH_JOB = 256 * 1024;

export const logQuery = z.strictObject({
  tailLines: countParameter(10_000, 1000).describe("How many of each Job's last lines."),
});

/** The logs of the Jobs in a resource's status, oldest first, each under a line with its name. */
export async function readLog(exchange: Exchange, kind: ApiKind) {
  const { http, caller, client, ref } = exchange;
  const limits = { lines: queryOf(exchange, logQuery).tailLines, characters: MAX_CHARACTERS_FOR_EACH_JOB };
  const query = { container: WORKER_CONTAINER };

  async function logOf(job: string) {
    const labelSelector = `${labels.managedBy}=${OPERATOR},batch.kubernetes.io/job-name=${job}`;
    const [pod] = await client.list(pods, ref.namespace, { labelSelector });
    if (!pod) return '(no log: the Job has no pod yet, or has been removed)\n';
    const path = `${pathOf(pods, pod.metadata)}/log`;
    return caller.tail({ method: 'GET', path, query }, limits).catch((error: unknown) => {
      // A container that has not started, or a node that is down, must not hide the other Jobs' logs.
      if (!(error instanceof Problem) || [401, 403].includes(error.status)) throw error;
      return `(no log: ${error.message})\n`;
    });
  }

  const { jobs = [], earlierJobs } = (await getExisting(exchange, kind)).status ?? {};
  const sections = earlierJobs ? [`(${counted(earlierJobs, 'earlier Job')} left out)\n`] : [];
  for (const job of jobs) {
    sections.push(`==> ${job} <==\n${await logOf(job)}`);
  }
  return http.text(sections.join('\n'));
}

export async function remove(exchange: Exchange, kind: ApiKind) {
  const { http, caller, ref } = exchange;
  const body = { propagationPolicy: 'Background', preconditions: queryOf(exchange, deleteQuery) };
  await caller.send({ method: 'DELETE', path: pathOf(kind, ref), body }).catch((error: unknown) => {
    // The key is deleted with the resource, so a 404 is the only sign that an earlier attempt succeeded.
    if (!(error instanceof Problem && error.status === 404 && http.req.header(KEY_HEADER))) throw error;
  });
  return http.body(null, 204);
}
