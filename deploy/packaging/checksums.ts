import { hash } from 'node:crypto';
import { existsSync, globSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const CHECKSUMS = 'SHA256SUMS';

export const sha256Of = (file: string) => hash('sha256', readFileSync(file));

/** In the format of `sha256sum`. */
export function writeChecksums(folder: string) {
  const files = globSync('**', { cwd: folder }).filter((file) => statSync(join(folder, file)).isFile());
  const lines = files.sort().map((file) => `${sha256Of(join(folder, file))}  ${file}\n`);
  writeFileSync(join(folder, CHECKSUMS), lines.join(''));
}

export function verifyChecksums(folder: string) {
  if (!existsSync(join(folder, CHECKSUMS))) throw new Error(`${folder} holds no release.`);
  for (const [, sum, file = ''] of readFileSync(join(folder, CHECKSUMS), 'utf8').matchAll(/^(\w+) {2}(.+)$/gm)) {
    if (sha256Of(join(folder, file)) !== sum) throw new Error(`${file} has changed since the release was written.`);
  }
}
