import type { Context } from 'hono';
import * as z from 'zod';
import type { Schema } from '../../shared/api/crd/structural.ts';
import { inexactValues } from '../../shared/exact-values.ts';
import type { Kind, Ref, Resource } from '../../shared/kubernetes/api.ts';
import type { Installation } from '../runtime/context.ts';
import type { Access, Caller } from './caller.ts';
import { parseInput, Problem } from './problem.ts';

export type ServerContext = Pick<Installation, 'config' | 'log' | 'client' | 'namespace'>;

/** One HTTP request, whose caller has every permission that its route `needs`. */
export interface Exchange extends ServerContext {
  http: Context;
  caller: Caller;
  /** The namespace and name from the path. One that the path lacks is an empty string. */
  ref: Required<Ref>;
  /** Aborts when the replica stops. */
  stopping: AbortSignal;
}

/** The server and the OpenAPI document are both made from these. */
export interface Route {
  id: string;
  method: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  /** With `{namespace}` and `{name}`. */
  path: string;
  summary: string;
  needs(ref: Partial<Ref>, context: Pick<ServerContext, 'namespace'>): Access[];
  query?: z.ZodObject;
  body?: { type: string; schema: Schema };
  reply: { status: number; type?: string; schema?: Schema };
  handle(exchange: Exchange): Promise<Response>;
}

export interface ApiResource extends Resource {
  spec?: Record<string, unknown>;
  status?: { jobs?: string[]; earlierJobs?: number; conditions?: { type: string; status: string }[] };
}
export type ApiKind = Kind<ApiResource>;

export const JSON_TYPE = 'application/json';

export const queryOf = <T>({ http }: Exchange, schema: z.ZodType<T>) => parseInput(schema, http.req.query(), 'query');

const exact = z.unknown().superRefine((body, context) => {
  for (const issue of inexactValues(body)) context.addIssue({ code: 'custom', ...issue });
});

/** Parses the body as JSON whatever its content type, because `curl -d` labels every body as a form. */
export async function bodyOf<T>({ http }: Exchange, schema: z.ZodType<T>) {
  const body = await http.req
    .text()
    // A reviver recurses, so a body nested deeply enough to overflow the stack fails here with a 400.
    .then((text): unknown => JSON.parse(text, (_key, value: unknown) => value))
    .catch((error: Error) => {
      throw new Problem(400, 'BadRequest', `The body must be JSON: ${error.message}`);
    });
  return parseInput(exact.pipe(schema), body, 'body');
}

export const notFound = ({ kind }: Kind<Resource>, { namespace, name }: Ref) =>
  new Problem(404, 'NotFound', `There is no ${kind} "${name}" in the namespace "${namespace}".`);

/** Reads with the operator's permissions, for a route that needs the object although its caller may lack `get`. */
export async function getExisting({ client, ref }: Exchange, kind: ApiKind) {
  const resource = await client.get(kind, ref);
  if (!resource) throw notFound(kind, ref);
  return resource;
}

/** Only Kubernetes uses `managedFields`, and they are often longer than the rest of the object. */
export const withoutManagedFields = <T extends Resource>(resource: T): T => ({
  ...resource,
  metadata: { ...resource.metadata, managedFields: undefined },
});

export const countParameter = (max: number, fallback: number) =>
  z.coerce.number().int().min(1).max(max).default(fallback);
