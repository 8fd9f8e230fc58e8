import * as z from 'zod';
import type { Gateway } from './transport.ts';

/** No index can match: a name cannot hold a capital letter. So the search needs no permission, and reads no shard. */
const NO_INDEX = 'Operator-probe*';

/**
 * Searches a remote cluster, which also makes the node connect if it has not. `_remote/info` would do neither, and shows
 * an open connection as connected even if the remote refuses every request on it.
 */
export const searchRemote = (gateway: Gateway, alias: string, timeoutMs: number) =>
  gateway.call({
    method: 'GET',
    path: `/${encodeURIComponent(`${alias}:${NO_INDEX}`)}/_search`,
    query: { size: 0 },
    reply: z.object({ _clusters: z.object({ successful: z.int() }).optional() }),
    timeoutMs,
  });
