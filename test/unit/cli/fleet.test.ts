import { expect } from 'chai';
import { previewFleet } from '../../../controller/cli/plan/fleet.ts';
import { ApiError } from '../../../shared/kubernetes/api.ts';
import { preview } from '../../../shared/preview/preview.ts';
import { outline } from '../../harness/plugin.ts';
import { at, givenCluster } from '../planning/given.ts';

const resourceOf = (name: string, installation?: string, status = {}) => ({
  metadata: { namespace: 'a', name },
  status: { ...status, rolloutLimits: installation && { installation, maxConcurrent: 1 } },
});
const holding = { record: { rolloutSlot: { state: 'Held', since: at(-100) } } };
const forbidden = { kubernetes: { list: () => Promise.reject(new ApiError(403, 'forbidden')) } };

describe('the preview under a limit on rollouts', () => {
  it('waits for the clusters of the same installation, and then shows the restarts', async () => {
    const own = resourceOf('logs', 'ours');
    const all = [own, resourceOf('busy', 'ours', holding), resourceOf('foreign', 'theirs', holding)];
    const { fleet } = await previewFleet({ kubernetes: { list: async () => all } }, own);
    const cluster = givenCluster('2.19.1', { managers: 1, data: 2 });
    cluster.edit('data');
    const { entries, obstacle } = preview(cluster.desired, { ...cluster.observed, fleet });
    expect(obstacle).to.equal(undefined);
    expect(outline({ steps: entries })).to.eql(['Wait', 'Restart logs-data-1', 'Restart logs-data-0', 'Run settle']);
    expect(entries[0].message).to.include('waits for a/busy, because');
  });

  it('has a note for a user who may not list the other clusters, and none without a limit', async () => {
    const conditions = [{ reason: 'RolloutQueued', message: 'It waits for a/busy.' }];
    expect((await previewFleet(forbidden, resourceOf('logs', 'ours'))).note).to.include('may wait for other clusters');
    expect(await previewFleet(forbidden, resourceOf('logs', 'ours', { conditions }))).to.eql({
      note: conditions[0].message,
    });
    expect(await previewFleet(forbidden, resourceOf('logs'))).to.eql({});
  });
});
