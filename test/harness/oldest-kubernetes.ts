import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT } from './process.ts';

/** The oldest version of Kubernetes that a page promises to run on, such as `1.30`. */
export function oldestKubernetes(page = 'README.md') {
  const [, version] =
    /Kubernetes\s+(1\.\d+)\s+(?:to|and\s+later|or\s+later)/.exec(readFileSync(join(PROJECT, page), 'utf8')) ?? [];
  if (!version) throw new Error(`${page} names no oldest version, as in "Kubernetes 1.30 and later".`);
  return version;
}
