import { expect } from 'chai';
import { range } from 'es-toolkit';
import { jobCleanup } from '../../../controller/jobs/history.ts';
import { EMPTY_RECORD } from '../../../shared/api/cluster/record.ts';
import { jobs } from '../../../shared/kubernetes/kinds.ts';
import { labels } from '../../../shared/names.ts';

const jobOf = (name: string, version: number, type?: string, reason?: string) => ({
  metadata: { name, resourceVersion: String(version), labels: { [labels.operation]: 'restart' } },
  status: { conditions: type ? [{ type, reason, status: 'True' }] : [] },
});

/** The Jobs that a clean-up deletes, when none has a pod left. */
async function deletedOf(all: object[]) {
  const deleted: string[] = [];
  const cache = { get: () => undefined, ofCluster: (kind) => (kind === jobs ? all : []) };
  const kubernetes = { delete: async (_kind, { name }) => void deleted.push(name) };
  for (const action of jobCleanup({ cache, kubernetes }, {}, EMPTY_RECORD)) await action();
  return deleted;
}

describe('the history of evicted Jobs', () => {
  it('keeps one whose pod is gone before Kubernetes has called it failed', async () => {
    const evicted = jobOf('evicted', 1, 'FailureTarget', 'PodFailurePolicy');
    expect(await deletedOf([evicted, jobOf('stray', 2)])).to.eql(['stray']);
  });

  it('pushes out no failure', async () => {
    const evicted = range(2, 40).map((number) => jobOf(`evicted-${number}`, number, 'Failed', 'PodFailurePolicy'));
    const deleted = await deletedOf([jobOf('failed', 1, 'Failed', 'BackoffLimitExceeded'), ...evicted]);
    expect(deleted).to.have.length(18).and.not.include('failed');
  });
});
