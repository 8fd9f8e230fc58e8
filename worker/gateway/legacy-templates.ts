import * as z from 'zod';
import { refusedWith } from './errors.ts';
import type { Gateway } from './transport.ts';

const reply = z.object({ acknowledged: z.literal(true) });
const pathOf = (name: string) => `/_template/${encodeURIComponent(name)}`;

export const putLegacyTemplate = (gateway: Gateway, name: string, body: object) =>
  gateway.call({ method: 'PUT', path: pathOf(name), body, reply });

/** A template that does not exist counts as deleted. */
export async function deleteLegacyTemplate(gateway: Gateway, name: string) {
  await gateway.call({ method: 'DELETE', path: pathOf(name), reply }).catch((error: unknown) => {
    if (!refusedWith(error, 404)) throw error;
  });
}
