import { expect } from 'chai';
import { sortBy } from 'es-toolkit';
import * as fc from 'fast-check';
import { createStore } from '../../../controller/runtime/store.ts';
import { clusterLabels } from '../../../shared/names.ts';

const ref = { namespace: 'default', name: 'pod' };
const at = (version, uid = 'first', cluster = 'logs') => ({
  metadata: { ...ref, uid, resourceVersion: String(version), labels: clusterLabels(cluster) },
});

describe('the store behind a cache', () => {
  let store, changes;
  const watch = (type, object) => store.watched({ type, object });
  const list = (version, ...items) => store.listed([{ items, resourceVersion: String(version) }]);

  beforeEach(async () => {
    changes = [];
    store = createStore((object) => changes.push(object));
    await list(8, at(8));
    changes.length = 0;
  });

  it('keeps our write when an older event or list arrives after it', async () => {
    store.written(at(10));
    watch('MODIFIED', at(9));
    await list(9, at(9));
    expect(store.list()).to.eql([at(10)]);
  });

  it('does not bring back what we deleted', async () => {
    store.deleted(ref, 'first');
    watch('MODIFIED', at(9));
    await list(9, at(9));
    expect(store.list()).to.eql([]);
  });

  it('does not bring back what was deleted while the reply to our write was on its way', () => {
    watch('DELETED', at(10));
    store.written(at(9));
    expect(store.list()).to.eql([]);
  });

  it("keeps a successor when the event for its predecessor's deletion comes late", async () => {
    store.written(at(11, 'second'));
    watch('DELETED', at(10));
    store.deleted(ref, 'first');
    await list(10);
    expect(store.list()).to.eql([at(11, 'second')]);
  });

  it('reports from a new list only what has changed, been replaced or been deleted', async () => {
    await list(9, at(8));
    expect(changes).to.eql([]);
    await list(12, at(11, 'second'));
    await list(13);
    expect(changes).to.eql([at(8), at(11, 'second'), at(11, 'second')]);
  });

  it('moves an object between clusters, and tells both', () => {
    watch('MODIFIED', at(9, 'first', 'metrics'));
    expect(['logs', 'metrics'].map((name) => store.ofCluster({ ...ref, name }).length)).to.eql([0, 1]);
    expect(changes).to.eql([at(8), at(9, 'first', 'metrics')]);
  });

  it('believes an older list when etcd has been restored', async () => {
    await list(5, at(4));
    expect(store.list()).to.eql([at(4)]);
  });

  it('believes an older object when etcd has been restored with a higher revision', async () => {
    await list(1_000_000, at(4));
    expect(store.list()).to.eql([at(4)]);
  });

  it('drops nothing for a list that breaks off, and keeps what we write between two pages', async () => {
    const other = { metadata: { ...at(13, 'other').metadata, name: 'other' } };
    async function* pages(breaks) {
      yield { items: [], resourceVersion: '12' };
      store.written(other);
      if (breaks) throw new Error('The continue token has expired.');
      yield { items: [], resourceVersion: '12' };
    }
    await store.listed(pages(true)).catch(() => {});
    expect(store.list()).to.eql([at(8), other]);
    await store.listed(pages(false));
    expect(store.list()).to.eql([other]);
  });
});

describe('a store that compresses', () => {
  const names = ['a', 'b', 'c', 'd', 'e', 'f'];
  const clusters = ['logs', 'metrics', 'traces', 'search'];
  const versions = (all) => all.map(({ metadata }) => metadata.resourceVersion);
  const step = fc.record({
    act: fc.constantFrom('ADDED', 'DELETED', 'written', 'deleted', 'listed'),
    name: fc.constantFrom(...names),
    cluster: fc.constantFrom(...clusters, undefined),
    text: fc.string({ unit: 'binary' }),
  });

  it('gives the same answers as one that does not', () =>
    fc.assert(
      fc.asyncProperty(fc.array(step, { maxLength: 60, size: 'max' }), async (steps) => {
        const [plain, small] = [Infinity, 2].map((mostOpen) => createStore(() => {}, mostOpen));
        const answersOf = (store) => ({
          all: sortBy(store.list(), [({ metadata }) => metadata.name]),
          summary: store.summarize(versions).sort(),
          byName: names.map((name) => store.get({ ...ref, name })),
          byCluster: clusters.map((name) => store.ofCluster({ ...ref, name })),
        });
        for (const [position, { act, name, cluster, text }] of steps.entries()) {
          const resourceVersion = String(position + 1);
          const uid = plain.get({ ...ref, name })?.metadata.uid ?? resourceVersion;
          const labels = cluster ? clusterLabels(cluster) : {};
          const object = { metadata: { ...ref, name, uid, resourceVersion, labels }, data: { text } };
          const items = plain.list().filter(({ metadata }) => metadata.name !== name);
          for (const store of [plain, small]) {
            if (act === 'written') store.written(object);
            else if (act === 'deleted') store.deleted(object.metadata, uid);
            else if (act === 'listed') await store.listed([{ items, resourceVersion }]);
            else store.watched({ type: act, object });
          }
          const answers = answersOf(small);
          expect(answers).to.eql(answersOf(plain));
          expect([answers.summary, small.size()]).to.eql([versions(answers.all).sort(), answers.all.length]);
        }
      }),
    ));

  it('holds only the clusters that were used last as objects, and summarises each cluster once', () => {
    const store = createStore(() => {}, 2);
    const objects = clusters.map((name, position) => ({
      metadata: { ...at(position + 1, name, name).metadata, name },
    }));
    objects.forEach(store.written);
    expect(store.list().map((one) => objects.includes(one))).to.eql([false, false, true, true]);
    let calls = 0;
    const summary = (all) => (calls++, versions(all));
    for (let run = 0; run < 3; run++) store.summarize(summary);
    expect(calls).to.equal(clusters.length);
  });

  it('makes a summary that it has been asked for before it compresses', () => {
    const store = createStore(() => {}, 2);
    const objects = clusters.map((name, position) => ({
      metadata: { ...at(position + 1, name, name).metadata, name },
    }));
    const areOriginals = (all) => all.map((one) => objects.includes(one));
    store.summarize(areOriginals);
    objects.forEach(store.written);
    expect(store.summarize(areOriginals)).to.eql([true, true, true, true]);
  });
});
