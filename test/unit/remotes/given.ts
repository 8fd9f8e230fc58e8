import { linksOf } from '../../../controller/remotes/links.ts';
import { remoteStatus } from '../../../controller/remotes/status.ts';
import { clusterSpec } from '../../../shared/api/cluster/spec.ts';
import { givenWorld, specWith } from '../security/given.ts';

export const DYNAMIC = 'plugins.security.nodes_dn_dynamic_config_enabled';

/** Formed clusters that can see each other's specs and Secrets. Each has a namespace named `<name>-team`. */
export async function givenClusters(...names: string[]) {
  const all = new Map();
  const specOf = (world) => specWith(world.security, world.pools, world.rest);
  const find = ({ name, namespace }) =>
    namespace === `${name}-team` && all.has(name) ? { metadata: {}, spec: specOf(all.get(name)) } : undefined;

  for (const name of names) {
    const namespace = `${name}-team`;
    const world = givenWorld(
      { tls: { caOverlap: '1s' } },
      { name, namespace, secretElsewhere: (ref) => all.get(ref.namespace.replace('-team', ''))?.secret(ref.name) },
    );
    Object.defineProperty(world.state, 'links', {
      get: () => linksOf({ name, namespace, spec: clusterSpec.parse(specOf(world)) }, find),
    });
    const nodeFiles = () => world.files(`${name}-security-node`);
    all.set(
      name,
      Object.assign(world, {
        restarts: 0,
        nodeFiles,
        ca: () => world.files(`${name}-transport-cert`)['ca.crt'],
        trusts: (ca) => nodeFiles()['transport-ca.crt'].includes(ca),
        callers: () => world.order().entries.find(({ file }) => file === 'nodes_dn')?.value.nodes_dn,
        status: (observation?) => remoteStatus(world.last.links, observation),
        /** One reconcile, after which the pods restart if they must, and every Job succeeds. */
        async step() {
          await world.reconcile();
          if (world.state.paused) return;
          const revision = ({ annotations }) => JSON.stringify(annotations['opensearch-operator.io/security-revision']);
          if (revision(world.state.pods[0].metadata) !== revision(world.last.node)) {
            world.restarts++;
            world.restart();
          }
          await world.succeed();
        },
      }),
    );
    await world.form();
  }

  /** `check` runs after each step of each cluster. */
  async function settle(check = () => {}) {
    for (let round = 0; round < 8; round++) {
      for (const world of all.values()) {
        world.now += 1000;
        await world.step();
        check();
      }
    }
  }
  return { ...Object.fromEntries(all), settle, remove: (name) => all.delete(name) };
}

export const remoteOf = (name: string) => ({ name, clusterRef: { name, namespace: `${name}-team` } });
export const callerOf = (name: string) => ({ name, namespace: `${name}-team` });

export async function givenLink(...others: string[]) {
  const clusters = await givenClusters('search', 'logs', ...others);
  clusters.search.rest.remoteClusters = [remoteOf('logs')];
  clusters.logs.rest.allowRemoteClusters = [callerOf('search')];
  await clusters.settle();
  return clusters;
}
