/** The controller's real reconcile, over the release's stored objects in memory, while its calls fail. */
import { mock } from 'node:test';
import { expect } from 'chai';
import { uniq } from 'es-toolkit';
import { ApiError } from '../../../shared/kubernetes/api.ts';
import { annotations, labels } from '../../../shared/names.ts';
import { jobConfigMaps } from '../../fixtures/scenes.ts';
import { conditionOf } from '../../harness/kubernetes.ts';
import { givenOperator } from '../fixtures/given.ts';
import { atRestNow, clusterOf, condition, edit, given, scenes } from './given.ts';

const jobsOf = (operator) => operator.status().record.jobs.filter(({ withdrawnAt }) => !withdrawnAt);
const operationsOf = (operator) => jobsOf(operator).map(({ operation }) => operation);
const isOpen = (operator) => operator.all('PodDisruptionBudget')[0]?.spec.maxUnavailable === 1;
const deletedPods = ({ writes }) => writes.filter((write) => write.startsWith('delete Pod/'));
const statusWrites = ({ calls }) => calls.filter((call) => call.startsWith('replaceStatus OpenSearchCluster'));

/** The id of a revision that follows a Secret depends on a random key. */
const withoutId = (call: string) => call.replace(/-[0-9a-f]{10}\b/, '');

function refuse(operator, pattern: RegExp, status = 403) {
  operator.beforeCall = (call) => {
    if (pattern.test(call)) throw new ApiError(status, 'the policy says no');
  };
}

function limitAllocation(operator) {
  operator.status().record.undo.allocation = {};
}

function endJob(operator, { name }, result: string) {
  operator.get(`ConfigMap/${name}`).data.result = result;
  operator.get(`Job/${name}`).status = { conditions: [{ type: 'Complete', status: 'True' }] };
}

/** Asks for a snapshot, and gives its running Job. */
async function startSnapshot(operator) {
  const { metadata, spec, ...like } = operator.all('OpenSearchSnapshot')[0];
  const { namespace, creationTimestamp } = metadata;
  const fresh = { name: 'now', namespace, creationTimestamp, uid: 'now-uid', generation: 1, resourceVersion: '1' };
  const { opensearchCluster, repository } = spec;
  operator.add({ ...like, metadata: fresh, spec: { opensearchCluster, repository }, status: undefined });
  await operator.reconcile(2);
  return jobsOf(operator).find(({ operation }) => operation === 'snapshot');
}

describe('a reconcile whose calls fail', () => {
  for (const scene of Object.keys(scenes)) {
    it(`reports the failure of each call in turn, and then ends as it would have (${scene})`, async function () {
      this.timeout(120_000);
      const outcome = (operator) => ({
        deleted: operator.writes.filter((write) => /^delete (Pod|Persistent)/.test(write)),
        stage: operator.status().record.disruption?.stage,
        undo: operator.status().record.undo,
        stalled: condition(operator, 'Stalled').status,
      });
      const undisturbed = await given(scene).reconcile(2);
      const calls = uniq(undisturbed.calls.map(withoutId)).filter((call) => !call.startsWith('create Event'));
      const expected = outcome(await undisturbed.reconcile(6));
      expect(calls).to.have.length.above(3);

      for (const call of calls) {
        const operator = given(scene);
        let failed = false;
        operator.beforeCall = (name) => {
          if (withoutId(name) !== call) return;
          failed = true;
          throw new ApiError(503, 'etcd is away');
        };
        for (let count = 0; count < 2 && !failed; count++) await operator.reconcile(1, { goOn: true });
        expect(failed, call).to.equal(true);
        const { conditions, health } = operator.status();
        const isSaid = conditions.some(({ message }) => message.includes('etcd is away'));
        // A volume that cannot be read counts as local, and the budget's own warning says so. A finished request needs no annotation.
        const hasOwnAnswer =
          /^(replaceStatus OpenSearchCluster|get PersistentVolume\/|list Event|patch OpenSearch(Operation|Snapshot|Restore))/.test(
            call,
          );
        expect(isSaid || hasOwnAnswer, `${call} is in ${JSON.stringify(conditions)}`).to.equal(true);
        if (health === 'unknown' && !call.includes('PodDisruptionBudget'))
          expect(isOpen(operator), call).to.equal(false);

        operator.beforeCall = undefined;
        const after = outcome(await operator.reconcile(8));
        // A permit that could not be checked is given up, and another is asked for.
        const isAskedAgain =
          after.stage === 'Preparing' &&
          after.deleted.length < expected.deleted.length + Number(expected.stage === 'Spent');
        if (isAskedAgain) expect(after.deleted, call).to.eql([]);
        else expect(after, call).to.eql(expected);
        const { retries } = operator.status().record;
        expect(JSON.stringify(operator.status().conditions).includes('etcd is away'), call).to.equal(
          !!retries.disruption?.message.includes('etcd is away'),
        );
      }
    });
  }

  const unloadable = {
    SecurityStateLost: (operator) => operator.remove('Secret/demo-security-state'),
    NameTaken(operator) {
      operator.add({ kind: 'StatefulSet', metadata: { name: 'demo-more' } });
      edit(operator, ({ nodePools }) => nodePools.push({ ...nodePools[0], component: 'more' }));
    },
    UnknownPod(operator) {
      const { kind, metadata, spec } = operator.get('Pod/demo-nodes-0');
      operator.add({ kind, spec, metadata: { name: 'debug', uid: 'debug', labels: metadata.labels } });
    },
  };
  for (const [reason, provoke] of Object.entries(unloadable)) {
    it(`cleans up, observes and closes the budget, and restarts nothing, with ${reason} (D1, D10, F44)`, async () => {
      const operator = await atRestNow();
      const observer = jobsOf(operator)[0].name;
      expect(isOpen(operator)).to.equal(true);
      limitAllocation(operator);
      provoke(operator);
      edit(operator, ({ general }) => (general.additionalConfig = { ...general.additionalConfig, 'node.attr.a': 'b' }));
      operator.writes.length = 0;
      // The fixture has no real private key, so the certificate for a new pool fails too.
      await operator.reconcile(3, { goOn: true });

      expect(condition(operator, 'Stalled')).to.include({ status: 'True', reason });
      expect([operationsOf(operator), jobsOf(operator)[0].name]).to.eql([['observe', 'settle'], observer]);
      const requests = jobsOf(operator).map(({ name }) => JSON.parse(operator.get(`ConfigMap/${name}`).data.request));
      expect(requests[1].connection).to.eql(requests[0].connection);
      expect([isOpen(operator), operator.status().health]).to.eql([false, scenes['at-rest'].objects[0].status.health]);
      expect(operator.writes.filter((write) => /StatefulSet\/|Pod\/|Service\//.test(write))).to.eql([]);
    });
  }

  it('keeps a Job whose ConfigMap has not reached the cache (F43)', async () => {
    const operator = await atRestNow();
    const before = jobsOf(operator);
    const { cache } = operator.context;
    const { get } = cache;
    cache.get = (kind, ref) => (kind.kind === 'ConfigMap' && ref.name === before[0].name ? undefined : get(kind, ref));
    expect(jobsOf(await operator.reconcile(3))).to.eql(before);
  });

  it('names the pod that it cannot read (D10)', async () => {
    const operator = await atRestNow();
    operator.get('Pod/demo-nodes-0').metadata.annotations[annotations.traits] = '{';
    expect(condition(await operator.reconcile(), 'Stalled').message).to.include('pod demo-nodes-0');
  });

  it('closes the budget, keeps the warnings and calls health unknown when no Job can run (D1)', async () => {
    const operator = await atRestNow();
    operator.status().conditions.push({ ...condition(operator, 'Ready'), type: 'Outage', reason: 'Outage' });
    for (const name of ['state', 'worker']) operator.remove(`Secret/demo-security-${name}`);
    await operator.reconcile();
    expect([isOpen(operator), operator.status().health]).to.eql([false, 'unknown']);
    expect([condition(operator, 'Stalled').reason, condition(operator, 'Outage').status]).to.eql([
      'SecurityStateLost',
      'True',
    ]);
  });

  it("keeps a finished Job in the record until its resource's status has the result (D3)", async () => {
    const operator = await atRestNow();
    const job = await startSnapshot(operator);
    endJob(
      operator,
      job,
      jobConfigMaps().find(({ metadata }) => metadata.labels[labels.operation] === 'snapshot').data.result,
    );
    refuse(operator, /^replaceStatus OpenSearchSnapshot/);
    await operator.reconcile(2);
    operator.calls.length = 0;
    await operator.reconcile(3);
    expect([jobsOf(operator).at(-1), statusWrites(operator)]).to.eql([job, []]);
    expect(condition(operator, 'ControllerFailing').message).to.match(/snapshots controller.*the policy says no/);

    operator.beforeCall = undefined;
    await operator.reconcile(2);
    expect(operator.get('OpenSearchSnapshot/now').status).to.deep.include({ phase: 'Complete', jobs: [job.name] });
    expect([operationsOf(operator), condition(operator, 'ControllerFailing')]).to.eql([['observe'], undefined]);
  });

  it('leaves a snapshot running, and restarts nothing under it, while its kind cannot be listed (D3, D7)', async () => {
    const operator = await atRestNow();
    const job = await startSnapshot(operator);
    operator.unlisted.push('OpenSearchSnapshot');
    edit(operator, ({ general }) => (general.additionalConfig = { ...general.additionalConfig, 'node.attr.a': 'b' }));
    await operator.reconcile(3);
    expect(jobsOf(operator).slice(1)).to.eql([job]);
    expect(condition(operator, 'Ready').reason).to.equal('SnapshotRunning');
    expect(condition(operator, 'ControllerFailing').message).to.include('Cannot watch OpenSearchSnapshot');
  });

  it('deletes no pod on what it read over 10 s ago, and reads again (D6)', async () => {
    const operator = given('restart-spending');
    let hasListed = false;
    operator.beforeCall = (call) => {
      if (hasListed && call.includes('OpenSearchCluster/')) mock.timers.tick(11_000);
      hasListed = call.startsWith('list Pod/') || (hasListed && !call.includes('OpenSearchCluster/'));
    };
    for (let count = 0; count < 5; count++) await operator.reconcile();
    expect([deletedPods(operator), operator.status().record.disruption.stage]).to.eql([[], 'Spending']);
    operator.beforeCall = undefined;
    expect(deletedPods(await operator.reconcile(3))).to.eql(['delete Pod/logs-nodes-1']);
  });

  it('stays Ready with one steady warning, and backs off, when a clean-up is refused (D8)', async () => {
    const operator = await atRestNow();
    const { kind, metadata } = operator.all('Job')[0];
    operator.add({ kind, metadata: { ...metadata, name: 'left-over', uid: 'left-over' } });
    refuse(operator, /^delete Job/);
    operator.calls.length = 0;
    await operator.reconcile(5, { goOn: true });
    expect([condition(operator, 'Ready').status, statusWrites(operator).length]).to.eql(['True', 1]);
    expect(condition(operator, 'ControllerFailing').message).to.include('the policy says no');
    expect(operator.errors).to.have.length(5);
  });

  it('targets no revision that it could not store, and still starts Jobs (D9)', async () => {
    const operator = await atRestNow();
    limitAllocation(operator);
    edit(operator, ({ general }) => (general.additionalConfig = { ...general.additionalConfig, 'node.attr.a': 'b' }));
    refuse(operator, /^create ConfigMap\/demo-nodes-/);
    await operator.reconcile(3);
    expect(condition(operator, 'Stalled').message).to.include('the policy says no');
    expect([operator.status().record.disruption, operationsOf(operator)]).to.eql([undefined, ['observe', 'settle']]);
    expect(operator.get(`Job/${jobsOf(operator)[1].name}`)).to.be.an('object');
  });

  it('says steadily that a repair is refused, and does not start it over', async () => {
    const operator = await atRestNow();
    operator.get('Pod/demo-nodes-0').status = {};
    edit(operator, ({ general }) => (general.additionalConfig = { ...general.additionalConfig, 'node.attr.a': 'b' }));
    refuse(operator, /^delete Pod/);
    await operator.reconcile(5);
    operator.calls.length = 0;
    await operator.reconcile(10);
    expect([condition(operator, 'Stalled').reason, statusWrites(operator)]).to.eql(['KubernetesRefused', []]);
  });

  it('backs off from an error, and writes its status once even if the text of the error varies', async () => {
    const operator = await atRestNow();
    let port = 50_000;
    operator.remove('Service/demo');
    operator.beforeCall = (call) => {
      if (call === 'apply Service/demo') throw new ApiError(500, `read tcp 10.0.0.1:${port++}: reset`);
    };
    operator.calls.length = 0;
    await operator.reconcile(5, { goOn: true });
    expect([statusWrites(operator).length, operator.errors.length]).to.eql([1, 5]);
  });

  it('closes the budget and says so when every reconcile ends in a conflict', async () => {
    const operator = await atRestNow();
    operator.remove('Service/demo');
    refuse(operator, /^apply Service/, 409);
    expect(isOpen(await operator.reconcile(1, { goOn: true }))).to.equal(true);
    operator.context.keepsFailing = true;
    await operator.reconcile(1, { goOn: true });
    expect([isOpen(operator), condition(operator, 'Ready').reason]).to.eql([false, 'KubernetesRefused']);
  });

  it('rests, and tells its resources why, while a new cluster is paused', async () => {
    const { at, objects } = scenes['at-rest'];
    const operator = givenOperator({
      at,
      objects: objects.filter(({ kind }) => /^Opensearch(Role)$|Cluster$/i.test(kind)),
    });
    delete clusterOf(operator).status;
    edit(operator, (spec) => (spec.paused = true));
    await operator.reconcile(2);
    expect(condition(operator, 'Ready').reason).to.equal('Paused');
    expect(conditionOf(operator.all('OpensearchRole')[0], 'Ready').reason).to.equal('ClusterStalled');
  });

  for (const [what, pattern] of Object.entries({
    'to close the budget': / PodDisruptionBudget/,
    'to delete the pod': /^delete Pod/,
    'every write to the pod': /^(delete|patch) Pod\//,
    'the new template': /^apply StatefulSet/,
  })) {
    it(`gives up the permit and releases allocation when Kubernetes refuses ${what} (P6)`, async () => {
      const operator = given('restart-spending');
      expect(operator.status().record.undo).to.have.property('allocation');
      refuse(operator, pattern);
      await operator.reconcile(8);
      expect([deletedPods(operator), operationsOf(operator)]).to.eql([[], ['observe', 'settle']]);
      expect(condition(operator, 'Stalled').message).to.include('the policy says no');
    });
  }
});
