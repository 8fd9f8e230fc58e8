import { isEqual } from 'es-toolkit';
import { configMaps } from '../../shared/kubernetes/kinds.ts';
import { messageOf } from '../../shared/logging.ts';
import type { Context } from './context.ts';
import { backOff, pause } from './timing.ts';

export const STATUS_CONFIG_MAP = 'opensearch-operator-status';

export interface Reporting {
  name: string;
  /** Undefined while the part is starting. */
  status(): string | undefined;
  /** When the part started, or last ended a piece of work. Undefined until it has started. */
  reportedAt?(): Date | undefined;
}

const POLL_MS = 500;
const LONGEST_RETRY_MS = 60_000;

/** Writes each part's status to one key of a ConfigMap. After a restart it writes nothing unless a status differs. */
export async function publishStatus(context: Context, namespace: string, parts: Reporting[], signal: AbortSignal) {
  const { kubernetes, log } = context;
  const metadata = { namespace, name: STATUS_CONFIG_MAP };
  let published: Record<string, string> | undefined;
  let failures = 0;

  async function publish() {
    const before = (published ??= (await kubernetes.get(configMaps, metadata))?.data ?? {});
    const data = Object.fromEntries(parts.map((part) => [part.name, part.status() ?? before[part.name] ?? 'Starting']));
    if (isEqual(data, before)) return;
    await kubernetes.apply(configMaps, { metadata, data });
    published = data;
  }

  for (await pause(POLL_MS, signal); !signal.aborted;) {
    try {
      await publish();
      failures = 0;
    } catch (error) {
      failures++;
      log.warn(`Cannot publish the operator's status: ${messageOf(error)}`);
    }
    await pause(Math.max(POLL_MS, backOff(failures, LONGEST_RETRY_MS)), signal);
  }
}
