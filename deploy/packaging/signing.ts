import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../shared/logging.ts';
import { CHECKSUMS } from './checksums.ts';
import { run } from './programs.ts';
import { isLoopback } from './registry.ts';

/** By default, cosign would publish each signature in Sigstore's public log. */
const OFFLINE = ['--use-signing-config=false', '--tlog-upload=false', '--yes'];

export function publicKeyOf(key: string) {
  try {
    return run('cosign', ['public-key', `--key=${key}`]);
  } catch (cause) {
    throw new Error(`Cannot use the key. Is its password in $COSIGN_PASSWORD? ${messageOf(cause)}`, { cause });
  }
}

/** One signature covers every file, because the checksums do. */
export function signFolder(folder: string, key: string) {
  const checksums = join(folder, CHECKSUMS);
  const signature = `${checksums}.sigstore.json`;
  run('cosign', ['sign-blob', `--key=${key}`, ...OFFLINE, `--bundle=${signature}`, checksums]);
  // cosign lets only the owner read it, but it is to be published.
  chmodSync(signature, 0o644);
  writeFileSync(join(folder, 'cosign.pub'), publicKeyOf(key));
}

export const signPushed = (reference: string, key: string) =>
  run('cosign', ['sign', `--key=${key}`, ...OFFLINE, `--allow-http-registry=${isLoopback(reference)}`, reference]);
