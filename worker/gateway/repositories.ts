import * as z from 'zod';
import type { Gateway } from './transport.ts';

export const repositoryPath = (name: string) => `/_snapshot/${encodeURIComponent(name)}`;

export const acknowledged = z.object({ acknowledged: z.literal(true) });

const registered = z.object({ type: z.string(), settings: z.record(z.string(), z.unknown()).default({}) });
export type Registered = z.infer<typeof registered>;

/** With flat keys, and every value as text or a list of texts. */
export async function readRepositories(gateway: Gateway) {
  const reply = z.record(z.string(), registered);
  const all = await gateway.call({ method: 'GET', path: '/_snapshot', query: { flat_settings: true }, reply });
  return new Map(Object.entries(all));
}

export const registerRepository = (gateway: Gateway, name: string, body: Registered) =>
  gateway.call({ method: 'PUT', path: repositoryPath(name), query: { verify: false }, body, reply: acknowledged });

/** What the repository holds stays where it is. */
export const unregisterRepository = (gateway: Gateway, name: string) =>
  gateway.call({ method: 'DELETE', path: repositoryPath(name), reply: acknowledged });

/** Resolves to the number of nodes that can use it. If any cannot, OpenSearch refuses. */
export async function verifyRepository(gateway: Gateway, name: string) {
  const reply = z.object({ nodes: z.record(z.string(), z.unknown()) });
  const { nodes } = await gateway.call({ method: 'POST', path: `${repositoryPath(name)}/_verify`, reply });
  return Object.keys(nodes).length;
}

/** The generation of a repository whose files were not as this cluster had left them. It stays until it is unregistered. */
export const DISABLED = -3;

const generations = z.object({
  metadata: z.object({ repositories: z.record(z.string(), z.object({ generation: z.int() })).optional() }).optional(),
});

/** The number of the last change that this cluster has made in the repository. It is negative before the first. */
export async function readGeneration(gateway: Gateway, name: string) {
  const { metadata } = await gateway.call({
    method: 'GET',
    path: '/_cluster/state/metadata',
    query: { filter_path: 'cluster_uuid,metadata.repositories.*.generation' },
    reply: generations,
  });
  return new Map(Object.entries(metadata?.repositories ?? {})).get(name)?.generation;
}
