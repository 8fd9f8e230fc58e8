import { timingSafeEqual } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { mapValues, pick } from 'es-toolkit';
import { type Layout, LAYOUT_PROOF } from '../../shared/contracts/jobs/layout.ts';
import { MOUNT_SETTINGS } from '../../shared/contracts/mounts.ts';
import { digest } from '../../shared/digest.ts';
import { messageOf } from '../../shared/logging.ts';
import { readIndexSettings, readShardSizes } from '../gateway/layout.ts';
import type { Gateway } from '../gateway/transport.ts';
import type { Context } from '../runtime/implementation.ts';
import { clusterStateReader } from './cluster-state.ts';

async function readFullLayout(gateway: Gateway): Promise<Layout> {
  const { state } = await clusterStateReader(gateway)();
  const indices = (await readIndexSettings(gateway)).map(({ name, settings }) => ({
    name,
    settings: {
      ...mapValues(settings, () => null),
      ...pick(settings, Object.values(MOUNT_SETTINGS)),
      'index.version.created': settings['index.version.created'],
    },
  }));
  return { snapshot: state, bytes: await readShardSizes(gateway), indices };
}

const hashed = (text: unknown) => Buffer.from(digest(String(text), 64));

/** Serves the layout to callers that know the UID of the Job's ConfigMap. Concurrent callers share one read. */
export function layoutServer({ gateway, requestUid }: Context) {
  let pending: Promise<Layout> | undefined;
  return ({ headers }: IncomingMessage, response: ServerResponse) => {
    const reply = (status: number, body: object) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    if (!requestUid || !timingSafeEqual(hashed(headers[LAYOUT_PROOF]), hashed(requestUid))) {
      return void reply(403, { message: `${LAYOUT_PROOF} must be the UID of this Job's ConfigMap` });
    }
    pending ??= readFullLayout(gateway).finally(() => (pending = undefined));
    pending.then(
      (layout) => reply(200, layout),
      (error: unknown) => reply(503, { message: messageOf(error) }),
    );
  };
}
