/** The registry of the release tests, and the folder in which one scenario leaves a release for the next. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../../harness/wait.ts';

export const CACHE = process.env.OPERATOR_CACHE;
export const WORK = join(CACHE, 'release-test');

/** The second is built without a key and without what catalogues need. */
export const VERSIONS = { first: '1.2.3', next: '1.3.0-rc.1' };

export const folderOf = (version: string) => join(WORK, version);

export const recordOf = (version: string) => JSON.parse(readFileSync(join(folderOf(version), 'release.json'), 'utf8'));

/** Serves what earlier runs have stored in `WORK`, on a host such as `127.0.0.1:5000`. */
export async function startRegistry(host: string) {
  const config = join(WORK, 'registry.yaml');
  const storage = { filesystem: { rootdirectory: join(WORK, 'registry') } };
  writeFileSync(config, JSON.stringify({ version: '0.1', storage, http: { addr: host } }));
  const child = spawn(join(CACHE, 'programs/docker-registry/usr/bin/docker-registry'), ['serve', config], {
    stdio: 'ignore',
  });
  process.once('exit', () => child.kill());
  const read = async (path: string) => (await fetch(`http://${host}/v2/${path}`)).json();
  await eventually('the registry', () => read(''));
  return {
    repositories: async (): Promise<string[]> => (await read('_catalog')).repositories,
    async stop() {
      if (child.kill()) await once(child, 'exit');
    },
  };
}
