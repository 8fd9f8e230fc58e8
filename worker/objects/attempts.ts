import { isStringRefusal, STRING_LIMIT_ADVICE } from '../../shared/contracts/upgrade/long-strings.ts';
import { messageOf } from '../../shared/logging.ts';
import { type Reason, shortened, stalled, waiting } from '../../shared/reason.ts';
import { isNoManager, OpenSearchError } from '../gateway/errors.ts';
import { Blocked, type Context } from '../runtime/implementation.ts';
import { untilInCluster } from '../runtime/until.ts';
import type { Adapter, Change } from './adapter.ts';

/** How long the worker retries one object after a conflict with another writer, or while a node is busy. */
const RETRY_FOR_MS = 20_000;

/** A result must fit in its ConfigMap even if every object fails. */
const short = (message: string) => shortened(message, 600);

/** The outcome is unknown: OpenSearch may or may not have made the change. */
export const UNAVAILABLE = 'Unavailable';

/** What the security and index management plugins say, with status 500, while a shard of their own index recovers. */
const RECOVERING = /while retrieving configuration|only partial configuration|not initialized|could not be retrieved/i;

/** Whether OpenSearch has rejected the request itself. Its plugins answer 500 to much that they cannot parse. */
export const isRefusal = (error: unknown): error is OpenSearchError =>
  error instanceof OpenSearchError &&
  ![401, 408, 409, 429, 502, 503, 504].includes(error.status) &&
  !(error.status === 500 && (RECOVERING.test(error.reason) || isNoManager(error)));

function refusalOf({ plugin }: Adapter, error: unknown) {
  if (error instanceof Blocked) return stalled(error.reason, short(error.message));
  if (!isRefusal(error)) return undefined;
  // The security plugin checks a user's name as if it came from a URL, and does not say so.
  if (error.reason.startsWith('URLDecoder:'))
    return stalled('Refused', 'OpenSearch refuses: in this name, each % must be followed by two hexadecimal digits.');
  if (isStringRefusal(error.reason))
    return stalled('Refused', `OpenSearch refuses: ${short(error.reason)} ${STRING_LIMIT_ADVICE}`);
  return plugin && error.reason.includes('no handler found')
    ? stalled(
        'PluginMissing',
        `The cluster lacks the ${plugin} plugin. Use an image that has it, or general.pluginsList.`,
      )
    : stalled('Refused', `OpenSearch refuses: ${short(error.reason)}`);
}

export function refusalOrThrow(adapter: Adapter, error: unknown) {
  const refusal = refusalOf(adapter, error);
  if (!refusal) throw error;
  return refusal;
}

/** Waits for the cluster without limit, but gives up on one object after a while, so that the others can proceed. */
export function failureOf(context: Context, adapter: Adapter, work: () => Promise<void>) {
  let firstAt: number | undefined;
  return untilInCluster<Reason | undefined>(context, async () => {
    firstAt ??= Date.now();
    try {
      await work();
      return { done: undefined };
    } catch (error) {
      const failure = refusalOf(adapter, error);
      if (failure) return { done: failure };
      if (Date.now() - firstAt < RETRY_FOR_MS) throw error;
      return { done: waiting(UNAVAILABLE, short(messageOf(error))) };
    }
  });
}

/** Returns each change's failure, if any. One bad change fails a request, so this bisects the changes to find it. */
export async function applyAll(context: Context, adapter: Adapter, changes: Change[]): Promise<(Reason | undefined)[]> {
  if (changes.length === 0) return [];
  if (adapter.batched ?? changes.length === 1) {
    const failure = await failureOf(context, adapter, async () => {
      await context.confirmWanted();
      await adapter.apply(context.gateway, changes);
    });
    if (!failure?.stalled || changes.length === 1) return changes.map(() => failure);
  }
  const half = Math.ceil(changes.length / 2);
  const first = await applyAll(context, adapter, changes.slice(0, half));
  return [...first, ...(await applyAll(context, adapter, changes.slice(half)))];
}
