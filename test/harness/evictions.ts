import { expect } from 'chai';
import type { Cluster } from './cluster.ts';
import { eventually, throughout } from './wait.ts';

/** What the API server answers to `kubectl drain`: `allowed`, or its refusal. */
export const tryEviction = (cluster: Cluster, name: string, { dryRun = true } = {}) =>
  cluster
    .kubectl(
      [
        'create',
        '--raw',
        `/api/v1/namespaces/${cluster.namespace}/pods/${name}/eviction${dryRun ? '?dryRun=All' : ''}`,
        '-f-',
      ],
      { input: { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name } } },
    )
    .then(
      () => 'allowed',
      ({ message }) => message,
    );

export const evictable = (cluster: Cluster, name: string) =>
  eventually(`the eviction of ${name} to be allowed`, async () => (await tryEviction(cluster, name)) === 'allowed');

/** Waits for the budget to close, and then asks in earnest for a few seconds. */
export async function expectNoEviction(cluster: Cluster, name: string) {
  await eventually('the budget to close', async () => (await tryEviction(cluster, name)) !== 'allowed', {
    seconds: 10,
  });
  await throughout(3, async () =>
    expect(await tryEviction(cluster, name, { dryRun: false })).to.include('disruption budget'),
  );
}
