import * as z from 'zod';

/** The remote clusters that the observer is to search. With the address, a result is never taken for another's. */
export const remoteProbes = z.array(z.object({ name: z.string(), address: z.string() }));
export type RemoteProbe = z.infer<typeof remoteProbes>[number];

/** `unknown` means that the node which was asked does not know the alias, or could not say. */
export const remoteResult = remoteProbes.element.extend({
  outcome: z.enum(['answers', 'unreachable', 'refuses', 'skipped', 'unknown']),
});
export type RemoteResult = z.infer<typeof remoteResult>;
