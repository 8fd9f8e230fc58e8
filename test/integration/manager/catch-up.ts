import { once } from 'node:events';
import { expect } from 'chai';
import { forEachAsync, range } from 'es-toolkit';
import { createInformers, QUICK_TO_LIST } from '../../../controller/runtime/informers.ts';
import { connect } from '../../../shared/kubernetes/client.ts';
import { configMaps, secrets } from '../../../shared/kubernetes/kinds.ts';
import { createLog } from '../../../shared/logging.ts';
import { clusterLabels } from '../../../shared/names.ts';
import { eventually } from '../../harness/wait.ts';

const namespace = 'standby';
const ref = (number: number) => ({ namespace, name: `object-${number}` });

/** `mayList` is for an etcd that does not report its progress, so that the API server sends no recent bookmark. */
export function describeCatchUp(serverOf, { mayList = false } = {}) {
  it('holds all that the last leader wrote before it counts as synced, though its watch had died in silence', async () => {
    const client = connect({ kubeconfig: serverOf().kubeconfig });
    await serverOf().kubectl(['create', 'namespace', namespace]);
    const create = (number) =>
      client.create(configMaps, { metadata: { ...ref(number), labels: clusterLabels(`cluster-${number % 50}`) } });
    await forEachAsync(range(QUICK_TO_LIST + 10), create, { concurrency: 8 });

    const stop = new AbortController();
    const calls = { lists: 0, watches: 0 };
    async function* silence({ signal }) {
      await once(signal, 'abort');
      yield signal.throwIfAborted();
    }
    const deaf = {
      ...client,
      pages: (...args) => (calls.lists++, client.pages(...args)),
      watch: (kind, scope, options) => (calls.watches++ ? client.watch(kind, scope, options) : silence(options)),
    };
    const watching = { client: deaf, log: createLog({ level: 'error' }), signal: stop.signal, namespaces: [namespace] };
    const { cache, catchUp } = createInformers(watching, { whole: [], owned: [configMaps] });
    const synced = () => eventually('the cache', () => cache.has(configMaps), { everyMs: 1 });
    try {
      await synced();
      await client.patch(configMaps, ref(0), { data: { changed: 'yes' } });
      await client.delete(configMaps, ref(1));
      await create(1000);
      await client.create(secrets, { metadata: ref(0) });
      const view = () => [0, 1, 1000].map((number) => cache.get(configMaps, ref(number)));
      expect(view().map((one) => one?.data ?? !!one)).to.eql([true, true, false]);

      catchUp();
      expect(cache.has(configMaps)).to.equal(false);
      await synced();
      expect(view().map((one) => one?.data ?? !!one)).to.eql([{ changed: 'yes' }, false, true]);
      expect(calls.lists).to.be.at.most(mayList ? 2 : 1);
    } finally {
      stop.abort();
    }
  });
}
