import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { PROJECT } from '../harness/process.ts';

/** Kubernetes 1.34 ships with etcd 3.6, and its API server cannot keep its caches provably current with conda-forge's 3.4. */
export function buildEtcd() {
  const program = join(PROJECT, 'dist/etcd');
  const args = ['build', '-C', join(import.meta.dirname, 'etcd'), '-o', program, 'go.etcd.io/etcd/server/v3'];
  execFileSync('go', args, { stdio: 'inherit', env: { ...process.env, CGO_ENABLED: '0' } });
  return program;
}
