/** A secured cluster of one node, with a resource of every kind. */
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { parse } from 'yaml';
import { askRestore, askSnapshot, BACKUPS, fsRepository, sharedClaim, sharedVolume } from './backups.ts';
import type { Cluster } from './cluster.ts';
import { givenCluster } from './given.ts';
import { example, objectsIn } from './objects.ts';
import { operate } from './operations.ts';
import { PROJECT } from './process.ts';

/** The kinds in `crds/`. */
export const definedKinds = () =>
  globSync(join(PROJECT, 'crds/opensearch*.yaml')).map((file) => parse(readFileSync(file, 'utf8')).spec.names.kind);

const secret = (name: string, stringData: object) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name },
  stringData,
});

export const KEYSTORE = [{ secret: { name: 'keystore' } }];
export const keystoreSecret = (value = 'first') =>
  secret('keystore', { 'reindex.ssl.keystore.secure_password': value });

const PASSWORD = 'Behind-the-c0unter';
export const AS_CLERK = { auth: `clerk:${PASSWORD}` };

export const SYNCED = [...example('access'), ...example('indices')];
/** The sandbox's OpenSearch has no index-management plugin, so these get as far as `PluginMissing`. */
export const POLICIES = example('policies');

export const givenDemo = (...repositories: object[]) =>
  givenCluster({
    name: 'demo',
    objects: [sharedClaim, keystoreSecret(), secret('shop-passwords', { clerk: PASSWORD })],
    spec: {
      general: {
        keystore: KEYSTORE,
        additionalConfig: { 'path.repo': BACKUPS },
        additionalVolumes: [sharedVolume],
        snapshotRepositories: [fsRepository('backups'), ...repositories],
      },
      clusterSettings: { 'search.max_buckets': 20000 },
    },
  });

/** Leaves 50 documents in `orders`, and the same in `old-orders`. */
export async function makeEveryKind(demo: Cluster) {
  const objects = objectsIn(demo);
  await objects.apply(...SYNCED, ...POLICIES);
  await objects.reach('Synced', SYNCED, 180);
  await objects.reach('PluginMissing', POLICIES);
  await demo.addDocuments('orders', 50);

  const orders = { indices: ['orders'] };
  const snapshot = await (await askSnapshot(demo, 'first', { ...orders, verification: orders })).ended();
  expect(snapshot.phase, snapshot.message).to.equal('Complete');
  const renamed = { snapshot: snapshot.snapshot, renamePattern: '(.+)', renameReplacement: 'old-$1' };
  const restore = await (await askRestore(demo, 'first', renamed)).ended();
  expect(restore.phase, restore.message).to.equal('Complete');
  await operate(demo, 'merge', { type: 'ForceMerge', forceMerge: { ...orders, maxSegments: 1 } });
}
