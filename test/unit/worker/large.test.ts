import { expect } from 'chai';
import { givenLargeCluster, mailboxSizes } from '../../harness/large-cluster.ts';
import { cleanUp } from './given.ts';

describe('workers on 500 nodes and 50,000 shards', () => {
  after(cleanUp);

  it('fill less than a quarter of a ConfigMap', async function () {
    this.timeout(180_000);
    const sizes = await mailboxSizes(await givenLargeCluster());
    expect(sizes).to.have.keys('join', 'restart', 'drain', 'diagnose', 'observe');
    for (const [operation, bytes] of Object.entries(sizes)) expect(bytes, operation).to.be.within(1000, 2 ** 18);
  });
});
