import { hash } from 'node:crypto';
import { messageOf } from '../../shared/logging.ts';
import { run } from './programs.ts';

/** As in Docker, only a registry on this machine may do without TLS. */
export const isLoopback = (reference: string) => /^(localhost|127\.0\.0\.1)(:\d+)?(\/|$)/.test(reference);

export const digestOf = (manifest: string) => `sha256:${hash('sha256', manifest)}`;

export const readManifest = (reference: string) =>
  run('skopeo', ['inspect', '--raw', `--tls-verify=${!isLoopback(reference)}`, `docker://${reference}`]);

/** Some registries deny that they may show a repository that does not exist yet. A real denial then stops the push. */
export function findManifest(reference: string) {
  try {
    return readManifest(reference);
  } catch (error) {
    if (!/(manifest|name) unknown|not found|denied|unauthorized/i.test(messageOf(error))) throw error;
    return undefined;
  }
}
