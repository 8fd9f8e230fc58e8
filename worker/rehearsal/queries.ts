import type { QueryOutcome, SampleQuery } from '../../shared/api/operation/rehearsal.ts';
import { shortened, waiting } from '../../shared/reason.ts';
import { isTimeout, OpenSearchError } from '../gateway/errors.ts';
import { runSampleQuery } from '../gateway/sample-queries.ts';
import type { Context } from '../runtime/implementation.ts';
import { untilInCluster } from '../runtime/until.ts';
import { digestsOf } from './digests.ts';

/** These errors are found before any document is read. The reason of another may quote a field's value. */
const ABOUT_THE_REQUEST = /^(parsing|x_content_parse|named_object_not_found|index_not_found)_exception$/;

/** The first search of a restored index is slow, and a node that has restarted refuses searches for a moment. */
const ATTEMPTS = 3;

function describe({ status, type = 'an error', reason }: OpenSearchError) {
  const cause = ABOUT_THE_REQUEST.test(type) ? `: ${shortened(reason, 300)}` : '';
  return `OpenSearch answered ${status} with ${type}${cause}`;
}

async function search({ gateway }: Context, query: SampleQuery) {
  try {
    const reply = await runSampleQuery(gateway, query);
    const isWhole = !reply.timed_out && reply._shards.failed === 0;
    return isWhole ? digestsOf(reply) : { error: 'OpenSearch answered with a partial result' };
  } catch (error) {
    if (isTimeout(error)) return { error: 'OpenSearch did not answer within 30 s' };
    if (error instanceof OpenSearchError) return { error: describe(error) };
    throw error;
  }
}

export function tryQuery(context: Context, query: SampleQuery) {
  const { name } = query;
  let attempts = 0;
  return untilInCluster<QueryOutcome>(context, async () => {
    const outcome = await search(context, query);
    if ('error' in outcome && ++attempts < ATTEMPTS) return { wait: waiting('Rehearsing', `Repeating query ${name}.`) };
    context.log.info(
      'error' in outcome
        ? `Query ${name} fails. ${outcome.error}.`
        : `Query ${name} matches ${outcome.total ?? 'uncounted'} documents, and its hits have the digest ${outcome.hits}.`,
    );
    return { done: { name, ...outcome } };
  });
}
