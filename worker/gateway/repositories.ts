import * as z from 'zod';
import { acknowledged } from './stored.ts';
import type { Gateway } from './transport.ts';

export const repositoryPath = (name: string) => `/_snapshot/${encodeURIComponent(name)}`;

const registered = z.object({ type: z.string(), settings: z.record(z.string(), z.unknown()).default({}) });
export type Registered = z.infer<typeof registered>;

/** Reads all repositories. Their settings have flat keys, and each value is a string or a list of strings. */
export async function readRepositories(gateway: Gateway, timeoutMs?: number) {
  const reply = z.record(z.string(), registered);
  const all = await gateway.call({
    method: 'GET',
    path: '/_snapshot',
    query: { flat_settings: true },
    reply,
    timeoutMs,
  });
  return new Map(Object.entries(all));
}

export const registerRepository = (gateway: Gateway, name: string, body: Registered) =>
  gateway.call({ method: 'PUT', path: repositoryPath(name), query: { verify: false }, body, reply: acknowledged });

/** Unregistering a repository does not delete its snapshots. */
export const unregisterRepository = (gateway: Gateway, name: string) =>
  gateway.call({ method: 'DELETE', path: repositoryPath(name), reply: acknowledged });

/** Returns the number of nodes that can use the repository. OpenSearch answers with an error if any cannot. */
export async function verifyRepository(gateway: Gateway, name: string) {
  const reply = z.object({ nodes: z.record(z.string(), z.unknown()) });
  const { nodes } = await gateway.call({ method: 'POST', path: `${repositoryPath(name)}/_verify`, reply });
  return Object.keys(nodes).length;
}

/** OpenSearch sets this generation when somebody else has changed a repository's files, until it is unregistered. */
export const DISABLED = -3;

const generations = z.object({
  metadata: z.object({ repositories: z.record(z.string(), z.object({ generation: z.int() })).optional() }).optional(),
});

/** Reads the number of this cluster's last change to the repository. It is negative before the first change. */
export async function readGeneration(gateway: Gateway, name: string) {
  const { metadata } = await gateway.call({
    method: 'GET',
    path: '/_cluster/state/metadata',
    query: { filter_path: 'cluster_uuid,metadata.repositories.*.generation' },
    reply: generations,
  });
  return new Map(Object.entries(metadata?.repositories ?? {})).get(name)?.generation;
}
