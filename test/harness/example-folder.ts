/** A copy of `deploy/examples/folder` that a test may edit, with a generator for the Secret that it needs. */
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import { PROJECT } from './process.ts';

export const CLERK_PASSWORD = 'CANARY-behind-the-c0unter';

export function exampleFolder() {
  const root = mkdtempSync(join(tmpdir(), 'example-folder-'));
  process.once('exit', () => rmSync(root, { recursive: true, force: true }));
  for (const part of ['examples/folder', 'components/name-references'])
    cpSync(join(PROJECT, 'deploy', part), join(root, part), { recursive: true });
  const path = join(root, 'examples/folder');
  const write = (file: string, text: string) => writeFileSync(join(path, file), text);
  function replace(file: string, before: string | RegExp, after: string) {
    const text = readFileSync(join(path, file), 'utf8');
    expect(text.replace(before, after), `${before} in ${file}`).not.to.equal(text);
    write(file, text.replace(before, after));
  }
  replace('kustomization.yaml', /$/, 'secretGenerator:\n  - { name: passwords, files: [clerk=clerk.password] }\n');
  write('clerk.password', CLERK_PASSWORD);
  return { path, write, replace };
}
