import { expect } from 'chai';
import { range } from 'es-toolkit';
import { objectsReconciler } from '../../../controller/resources/objects/reconciler.ts';
import { STATE_TEMPLATES } from '../../../worker/runtime/state-templates.ts';
import { declare } from '../../harness/objects.ts';
import { cleanUp, eventually } from '../worker/given.ts';
import { givenOperator } from './given.ts';

const tenant = (name, spec = {}) => declare('Tenant', name, spec);
const bind = (name, users, spec = {}) => declare('UserRoleBinding', name, { roles: ['reader'], users, ...spec });

describe('Declared objects', () => {
  let operator;
  beforeEach(async () => (operator = await givenOperator()));
  afterEach(cleanUp);

  const nextJob = async () => (await operator.reconcile()) ?? operator.reconcile();

  describe('ownership', () => {
    it('survives a worker that dies between making an object and saying so', async () => {
      operator.put(tenant('shop'));
      operator.fake.intercept = (call) =>
        call.method === 'PATCH' ? (operator.answer(call), 'hang') : operator.answer(call);
      const job = operator.start(await nextJob());
      await eventually(() => operator.stored.tenants.shop);
      job.set({ withdrawn: 'now' });
      await job.exit;
      operator.fake.intercept = operator.answer;
      operator.restart();
      await operator.settle();
      expect(operator.ready(tenant('shop')).reason).to.equal('Synced');
      await operator.remove(tenant('shop'));
      expect(operator.stored.tenants).to.eql({});
    });

    it('survives the loss of a result, when the resource is deleted before any status', async () => {
      operator.put(tenant('shop'));
      await operator.start(await nextJob()).exit;
      expect(operator.stored.tenants).to.have.key('shop');
      await operator.remove(tenant('shop'));
      expect(operator.stored.tenants).to.eql({});
    });

    it('survives the loss of the ownership records', async () => {
      await operator.apply(tenant('shop'));
      delete operator.stored.templates[STATE_TEMPLATES.objects];
      await operator.apply(tenant('shop', { description: 'Edited' }));
      expect(operator.stored.tenants.shop.description).to.equal('Edited');
    });

    it('does not reach into another cluster of the same name', async () => {
      await operator.apply(tenant('shop'));
      Object.assign(operator.stored, { templates: {}, tenants: { shop: { description: 'Theirs' } } });
      operator.restart();
      operator.status.clusterUUID = 'uuid-2';
      await operator.settle();
      expect(operator.ready(tenant('shop')).reason).to.equal('AlreadyExists');
    });

    it('is not kept of an object that was refused, and that somebody then makes', async () => {
      operator.fake.intercept = (call) => (call.method === 'PATCH' ? [400, { reason: 'no' }] : operator.answer(call));
      await operator.apply(tenant('shop'));
      operator.fake.intercept = operator.answer;
      operator.stored.tenants.shop = { description: 'Theirs' };
      await operator.remove(tenant('shop'));
      expect(operator.stored.tenants).to.have.key('shop');
    });

    it('passes to the younger resource when the older goes', async () => {
      const [older, younger] = ['z', 'a'].map((name) => tenant(name, { name: 'shop', description: name }));
      await operator.apply(older, younger);
      expect(operator.ready(younger).message).to.include('The older OpensearchTenant "z"');
      await operator.remove(older);
      expect(operator.stored.tenants.shop.description).to.equal('a');
    });

    it("is never given of the operator's own templates", async () => {
      for (const template of Object.values(STATE_TEMPLATES)) {
        const thief = declare('ComponentTemplate', template, { template: {}, adoptExisting: true });
        await operator.apply(thief);
        expect(operator.ready(thief).reason).to.equal('Reserved');
      }
    });
  });

  describe('bindings', () => {
    const members = () => operator.stored.rolesmapping.reader?.users;
    beforeEach(() => (operator.stored.roles.reader = {}));

    it('add up, and each takes away only what nobody else wants', async () => {
      operator.stored.rolesmapping.reader = { users: ['theirs'], hosts: ['gate'] };
      await operator.apply(bind('a', ['ann', 'both', 'theirs']));
      await operator.apply(bind('b', ['bob', 'both', 'constructor']));
      await operator.remove(bind('a'));
      expect(members()).to.have.members(['theirs', 'bob', 'both', 'constructor']);
      await operator.apply(bind('b', ['bob']));
      expect(operator.stored.rolesmapping.reader).to.deep.include({ users: ['theirs', 'bob'], hosts: ['gate'] });
    });

    it('hand a member over in one batch, and leave no mapping behind', async () => {
      await operator.apply(bind('a', ['ann']));
      operator.drop(bind('a'));
      await operator.apply(bind('b', ['ann']));
      await operator.observe().then(operator.settle);
      expect(members()).to.eql(['ann']);
      await operator.remove(bind('b'));
      expect(operator.stored.rolesmapping).to.eql({});
    });

    it('wait for their role, and follow it at once', async () => {
      const early = bind('a', ['ann'], { roles: ['late'] });
      await operator.apply(early);
      expect(operator.ready(early).message).to.include('no role late');
      await operator.apply(declare('Role', 'late'));
      expect(operator.stored.rolesmapping.late.users).to.eql(['ann']);
    });

    it('keep what another writer added while theirs was refused with 409', async () => {
      operator.fake.intercept = (call) => {
        if (call.method !== 'PATCH' || members()) return operator.answer(call);
        operator.stored.rolesmapping.reader = { users: ['quick'] };
        return [409, { status: 'CONFLICT' }];
      };
      await operator.apply(bind('a', ['ann']));
      expect(members()).to.eql(['quick', 'ann']);
    });
  });

  describe('batches', () => {
    it('are left alone while in flight', async () => {
      operator.put(tenant('first'));
      const desiredJob = await nextJob();
      operator.status.record.jobs.push({ lane: 'errand/objects', key: desiredJob.key });
      operator.put(tenant('second'));
      await operator.reconcile();
      expect(await operator.reconcile()).to.eql(desiredJob);
      await operator.finish(operator.start(desiredJob));
      expect(operator.stored.tenants).to.have.keys('first');
    });

    it('wait for the end of a burst, and write few statuses in each reconcile', async () => {
      const many = range(200).map((n) => tenant(`t-${n}`));
      for (const { metadata } of many) metadata.creationTimestamp = new Date().toISOString();
      operator.put(...many);
      expect(await operator.reconcile()).to.equal(undefined);
      expect(operator.world.writes).to.equal(32);
      await eventually(() => operator.settle().then(() => operator.jobs.length > 0));
      expect(operator.jobs).to.have.length(1);
      expect(many.filter((one) => operator.ready(one).status === 'True')).to.have.length(200);
    });

    it('act once on one finding of drift', async () => {
      await operator.apply(tenant('shop'));
      operator.stored.tenants.shop.description = 'By hand';
      await operator.observe().then(operator.settle);
      expect(operator.stored.tenants.shop.description).to.equal('');
      expect(operator.jobs).to.have.length(2);
    });

    it('take for no drift the empty fields that a write to another entry drops', async () => {
      await operator.apply(tenant('shop'));
      delete operator.stored.tenants.shop.description;
      await operator.observe();
      expect(await operator.reconcile()).to.equal(undefined);
    });

    it('take no silence for drift', async () => {
      await operator.apply(tenant('shop'));
      operator.fake.intercept = ({ path }) => (path.startsWith('/_plugins') ? [503, 'not initialized'] : undefined);
      await operator.observe();
      expect(await operator.reconcile()).to.equal(undefined);
    });

    describe('while a shard of a plugin recovers (F97)', () => {
      const failWith = (reason) => {
        const answer = [500, { error: { type: 'exception', reason } }];
        operator.fake.intercept = (call) => (call.path.startsWith('/_plugins') ? answer : operator.answer(call));
      };
      const TIMEOUT = 'TimeoutException[Timeout after 10SECONDS while retrieving configuration for [TENANTS]]';
      async function jobAfter(samples: number) {
        for (let sample = 0; sample < samples; sample++) await operator.observe();
        return operator.reconcile();
      }
      beforeEach(() => operator.apply(tenant('shop')));

      it("take the security plugin's time-out for no drift", async () => {
        failWith(TIMEOUT);
        expect(await jobAfter(4)).to.equal(undefined);
      });

      it('take any other refusal for drift only if it lasts while no primary is missing', async () => {
        failWith('Something else');
        operator.fake.state.indices.orders = [[null]];
        expect(await jobAfter(4)).to.equal(undefined);
        operator.fake.state.indices.orders = [['n-0']];
        expect(await jobAfter(2)).to.equal(undefined);
        expect(await jobAfter(1)).not.to.equal(undefined);
      });

      it('are not called refused by a Job', async () => {
        operator.put(tenant('shop', { description: 'New' }));
        failWith(TIMEOUT);
        const job = operator.start(await operator.reconcile());
        await eventually(() => job.log.includes('while retrieving configuration'));
        operator.fake.intercept = operator.answer;
        await operator.finish(job).then(operator.settle);
        expect(operator.ready(tenant('shop')).reason).to.equal('Synced');
      });
    });

    it('refuse an object that is too large, and one too many', async () => {
      const large = tenant('large', { description: 'x'.repeat(300_000) });
      operator.put(large);
      await operator.reconcile();
      expect(operator.ready(large).message).to.include('may have 256 KiB');
      const many = range(2001).map((n) => tenant(`t-${n}`, { deletionPolicy: 'Retain' }));
      operator.put(...many);
      await operator.reconcile();
      expect(operator.ready(many.at(-1)).reason).to.equal('TooManyObjects');
    });
  });

  it('keeps passwords out of everything but its Secret, and that only while a Job needs it', async () => {
    const secret = (data) => operator.put({ kind: 'Secret', metadata: { name: 'logins' }, data });
    const ann = declare('User', 'ann', { passwordFrom: { name: 'logins', key: 'ann' } });
    secret({ ann: btoa('hunter2') });
    await operator.apply(ann);
    secret({ ann: btoa('hunter2'), bob: btoa('other') });
    await operator.settle();
    expect(operator.jobs).to.have.length(1);

    const quote = ({ body }) => [400, { reason: JSON.stringify(body) }];
    operator.fake.intercept = (call) => (call.method === 'PATCH' ? quote(call) : operator.answer(call));
    secret({ ann: btoa('hunter3') });
    await operator.settle();
    expect(operator.ready(ann).message).to.include('(hidden)');
    expect(JSON.stringify([operator.resource(ann), operator.jobs])).not.to.match(/hunter|\$2[aby]\$/);
    expect(operator.world.held.get('Secret/demo-objects-order').data).to.eql({ stamp: '' });
  });

  describe('deletion', () => {
    const withoutCluster = (why) => objectsReconciler.withoutCluster(operator.world.context, operator.cluster, why);
    beforeEach(() => operator.apply(tenant('shop')));

    const expectLetGo = () => {
      expect(operator.resource(tenant('shop'))).to.equal(undefined);
      expect(operator.stored.tenants).to.have.key('shop');
    };

    it('keeps the object if the resource says so', async () => {
      await operator.apply(tenant('shop', { deletionPolicy: 'Retain' }));
      await operator.remove(tenant('shop'));
      expectLetGo();
      expect(operator.jobs).to.have.length(1);
    });

    it('is called off, with its Job, if the resource comes to say so', async () => {
      operator.drop(tenant('shop'));
      const desiredJob = await operator.reconcile();
      operator.status.record.jobs.push({ lane: 'errand/objects', key: desiredJob.key });
      expect(await operator.reconcile()).to.eql(desiredJob);
      operator.put(tenant('shop', { deletionPolicy: 'Retain' }));
      expect(await operator.reconcile()).to.equal(undefined);
      expectLetGo();
    });

    it('keeps the object if the cluster says so', async () => {
      operator.cluster.spec.objectDeletionPolicy = 'Retain';
      await operator.remove(tenant('shop'));
      expectLetGo();
    });

    it('waits for a cluster that is stalled, but not for one that is gone', async () => {
      operator.drop(tenant('shop'));
      await withoutCluster({ reason: 'ClusterStalled', message: '' });
      expect(operator.ready(tenant('shop')).reason).to.equal('ClusterStalled');
      await withoutCluster({ reason: 'ClusterNotFound', message: '', gone: true });
      expectLetGo();
    });
  });
});
