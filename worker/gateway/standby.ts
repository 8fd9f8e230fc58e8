import { mapValues } from 'es-toolkit';
import * as z from 'zod';
import { inBatches } from './snapshots.ts';
import { acknowledged } from './stored.ts';
import type { Gateway } from './transport.ts';

/** Does not wait for the shards, which OpenSearch starts again after either change. */
export async function openOrClose(gateway: Gateway, action: '_open' | '_close', indices: string[]) {
  const query = { wait_for_active_shards: 0 };
  for (const { path } of inBatches(indices))
    await gateway.call({ method: 'POST', path: `/${path}/${action}`, query, reply: acknowledged });
}

export async function updateSettingsOfAll(gateway: Gateway, indices: string[], body: object) {
  for (const { path } of inBatches(indices))
    await gateway.call({ method: 'PUT', path: `/${path}/_settings`, body, reply: acknowledged });
}

const shardCopy = z.object({
  routing: z.object({ primary: z.boolean() }),
  docs: z.object({ count: z.number() }).optional(),
  seq_no: z.object({ max_seq_no: z.number() }).optional(),
});

const FIELDS = ['routing.primary', 'docs.count', 'seq_no.max_seq_no'];

/** Reads, for each open index, the documents and the number of the last write in each primary that has started. */
export async function readPrimaries(gateway: Gateway) {
  const { indices } = await gateway.call({
    method: 'GET',
    path: '/_stats/docs',
    query: {
      level: 'shards',
      expand_wildcards: 'open,hidden',
      filter_path: FIELDS.map((field) => `indices.*.shards.*.${field}`).join(),
    },
    reply: z.object({ indices: z.record(z.string(), z.object({ shards: z.record(z.string(), z.array(shardCopy)) })) }),
  });
  const primaries = mapValues(indices, ({ shards }) =>
    Object.values(shards)
      .flat()
      .flatMap(({ routing, docs, seq_no }) =>
        routing.primary && docs && seq_no ? { documents: docs.count, lastWrite: seq_no.max_seq_no } : [],
      ),
  );
  return new Map(Object.entries(primaries));
}
