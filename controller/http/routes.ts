import { clusters } from '../../shared/api/cluster/resource.ts';
import { type Schema, structuralSchema } from '../../shared/api/crd/structural.ts';
import type { Definition } from '../../shared/api/definition.ts';
import type { Ref } from '../../shared/kubernetes/api.ts';
import { configMaps, pods } from '../../shared/kubernetes/kinds.ts';
import { operatorStatus, readOperatorStatus } from '../runtime/leader-report.ts';
import { STATUS_CONFIG_MAP } from '../runtime/operator-status.ts';
import type { Access } from './caller.ts';
import { MERGE_PATCH_TYPE, mergePatch, patch, scale, scaling } from './change.ts';
import { create } from './create.ts';
import { deleteQuery, follow, followQuery, list, listQuery, logQuery, read, readLog, remove } from './resources.ts';
import { type ApiKind, JSON_TYPE, type Route } from './route.ts';

export const reference = (name: string): Schema => ({ $ref: `#/components/schemas/${name}` });

const POD_LOGS: Access = { verb: 'get', kind: pods, subresource: 'log' };

const text = (type: string) => ({ status: 200, type, schema: { type: 'string' } });

function routesOfKind(definition: Definition): Route[] {
  const kind: ApiKind = definition.kind;
  const noun = kind.kind.replace(/^OpenSearch/i, '');
  const plural = kind.plural.replace(/^opensearch/, '');
  const all = `/v1/namespaces/{namespace}/${plural}`;
  const one = `${all}/{name}`;
  const hasRequester = !!structuralSchema(definition.spec).properties?.requester;
  const hasJobs = !!structuralSchema(definition.status).properties?.jobs;
  const permission = (verb: Access['verb']) => (ref: Partial<Ref>) => [{ verb, kind, ...ref }];
  const resource = { status: 200, type: JSON_TYPE, schema: reference(kind.kind) };
  const page = { items: { type: 'array', items: resource.schema }, continue: { type: 'string' } };

  const listing: Route = {
    id: `list${noun}`,
    method: 'GET',
    path: all,
    summary: `List the ${plural} of a namespace`,
    needs: permission('list'),
    query: listQuery,
    reply: { ...resource, schema: { type: 'object', required: ['items'], properties: page } },
    handle: (exchange) => list(exchange, kind),
  };
  const routes: (Route | false)[] = [
    { ...listing, id: `list${noun}InAllNamespaces`, path: `/v1/${plural}`, summary: `List all ${plural}` },
    listing,
    {
      id: `create${noun}`,
      method: 'POST',
      path: all,
      summary: `${hasRequester ? 'Start' : 'Create'} an ${kind.kind}`,
      needs: permission('create'),
      body: resource,
      reply: { ...resource, status: 201 },
      handle: (exchange) => create(exchange, kind, hasRequester),
    },
    {
      id: `read${noun}`,
      method: 'GET',
      path: one,
      summary: `Read an ${kind.kind}`,
      needs: permission('get'),
      reply: resource,
      handle: (exchange) => read(exchange, kind),
    },
    {
      id: `change${noun}`,
      method: 'PATCH',
      path: one,
      summary: `Change an ${kind.kind} with a JSON merge patch`,
      needs: permission('patch'),
      body: { type: MERGE_PATCH_TYPE, schema: structuralSchema(mergePatch) },
      reply: resource,
      handle: (exchange) => patch(exchange, kind),
    },
    {
      id: `delete${noun}`,
      method: 'DELETE',
      path: one,
      summary: `Delete an ${kind.kind}${hasRequester ? ', and cancel what can still be stopped' : ''}`,
      needs: permission('delete'),
      query: deleteQuery,
      reply: { status: 204 },
      handle: (exchange) => remove(exchange, kind),
    },
    {
      id: `follow${noun}`,
      method: 'GET',
      path: `${one}/follow`,
      summary: `Follow an ${kind.kind}: server-sent events named changed, finished or deleted, each with the resource`,
      needs: permission('watch'),
      query: followQuery,
      reply: text('text/event-stream'),
      handle: (exchange) => follow(exchange, kind),
    },
    hasJobs && {
      id: `read${noun}Log`,
      method: 'GET',
      path: `${one}/log`,
      summary: `Read the logs of the Jobs of an ${kind.kind}`,
      needs: (ref) => [...permission('get')(ref), { ...POD_LOGS, namespace: ref.namespace }],
      query: logQuery,
      reply: text('text/plain'),
      handle: (exchange) => readLog(exchange, kind),
    },
    kind.kind === clusters.kind && {
      id: `scale${noun}`,
      method: 'POST',
      path: `${one}/scale`,
      summary: 'Set the number of nodes in one pool',
      needs: permission('patch'),
      body: { type: JSON_TYPE, schema: structuralSchema(scaling) },
      reply: resource,
      handle: (exchange) => scale(exchange, kind),
    },
  ];
  return routes.filter((route) => route !== false);
}

const statusRoute: Route = {
  id: 'readStatus',
  method: 'GET',
  path: '/v1/status',
  summary: 'Read the leader, its version, and the status and last report of each controller and service',
  needs: (_ref, { namespace }) => [{ verb: 'get', kind: configMaps, namespace, name: STATUS_CONFIG_MAP }],
  reply: { status: 200, type: JSON_TYPE, schema: structuralSchema(operatorStatus) },
  handle: async ({ http, client, namespace }) => http.json(await readOperatorStatus(client, namespace)),
};

export const routesOf = (definitions: Definition[]) => [statusRoute, ...definitions.flatMap(routesOfKind)];
