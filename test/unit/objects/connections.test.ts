import { compareSync } from 'bcryptjs';
import { expect } from 'chai';
import { memoize, omit } from 'es-toolkit';
import { objectsReconciler } from '../../../controller/resources/objects/reconciler.ts';
import { clientSecretNames, secretNames } from '../../../controller/security/names.ts';
import { CLIENTS } from '../../../controller/security/state.ts';
import { OWN_SECRET_ENDINGS } from '../../../shared/api/objects/connection.ts';
import { ApiError } from '../../../shared/kubernetes/api.ts';
import { claims, secrets } from '../../../shared/kubernetes/kinds.ts';
import * as names from '../../../shared/names.ts';
import { conditionOf } from '../../harness/kubernetes.ts';
import { declare } from '../../harness/objects.ts';
import { decoded, encoded, givenWorld } from '../security/given.ts';
import { cleanUp } from '../worker/given.ts';
import { givenOperator } from './given.ts';

const { annotations, clusterLabels } = names;

const user = (spec = {}, name = 'shop') => declare('User', name, { connectionSecret: { name: 'login' }, ...spec });
const passwordFrom = { name: 'chosen', key: 'password' };
const rotated = (value, manifest = user()) => ({
  ...manifest,
  metadata: { ...manifest.metadata, annotations: { [annotations.rotatePassword]: value } },
});

/** A cache, because bcrypt is slow by design. */
const matches = memoize((pair: string) => compareSync(...(JSON.parse(pair) as [string, string])));

describe("A user's connection Secret", function () {
  this.timeout(60_000);
  let operator, world, served;

  const secret = (name = 'login') => world.get(secrets, { name });
  const files = (name?) => decoded(secret(name));
  const give = (name, data, metadata = {}) =>
    world.put(secrets, { metadata: { name, ...metadata }, data: encoded(data) });
  const giveCa = (ca) => give('demo-security-worker', { 'ca.crt': ca }, { labels: clusterLabels('demo') });
  const lose = (...lost) => lost.forEach((name) => world.held.delete(`Secret/${name}`));
  const works = (password, name = 'shop') =>
    matches(JSON.stringify([password, operator.stored.internalusers[name]?.hash ?? '']));
  const binding = (manifest = user()) => operator.resource(manifest).status.binding;

  /** Calls `before` ahead of each write to Kubernetes. It may throw to refuse the write. */
  function onWrite(before) {
    const { kubernetes } = world.context;
    const original = { ...kubernetes };
    for (const [verb, send] of Object.entries<(...args) => unknown>(original)) {
      kubernetes[verb] = async (kind, object, ...rest) => {
        if (kind.kind !== 'Event') before(verb, (object.metadata ?? object).name, object);
        return send(kind, object, ...rest);
      };
    }
    return () => Object.assign(kubernetes, original);
  }
  const refuse = (refused) =>
    onWrite((_verb, name) => {
      if (name === refused) throw new ApiError(403, 'exceeded quota: secrets');
    });

  async function start(spec?) {
    operator = await givenOperator(spec);
    ({ world } = operator);
    operator.cluster.namespace = 'prod';
    operator.cluster.spec.general.serviceName = 'logs';
    giveCa('first CA');
    give('demo-security-node', { 'http-tls.crt': served }, { labels: clusterLabels('demo') });
  }

  before(async () => (served = (await givenWorld().form()).served()));
  beforeEach(() => start());
  afterEach(cleanUp);

  it('appears only after a Job has written the generated password, and then nothing more is written', async () => {
    operator.put(user());
    await operator.reconcile();
    const job = operator.start(await operator.reconcile());
    await job.exit;
    await operator.reconcile();
    expect([secret(), binding(), operator.ready(user()).reason]).to.eql([undefined, undefined, 'Pending']);

    await operator.finish(job);
    await operator.settle();
    expect(omit(files(), ['password'])).to.eql({
      type: 'opensearch',
      provider: 'opensearch-job-operator',
      uri: 'https://logs.prod.svc:9200',
      host: 'logs.prod.svc',
      port: '9200',
      username: 'shop',
      'ca.crt': 'first CA',
    });
    expect(secret().type).to.equal('servicebinding.io/opensearch');
    expect(files().password)
      .to.match(/^[\w-]{32}$/)
      .and.satisfy(works);
    expect([binding(), operator.ready(user()).reason]).to.eql([{ name: 'login' }, 'Synced']);
    expect(JSON.stringify([operator.resource(user()), secret().metadata, job.log])).not.to.include(files().password);

    const { writes } = world;
    operator.restart();
    await operator.settle();
    expect([world.writes, operator.jobs.length]).to.eql([writes, 1]);
  });

  it('rotates once for each new value of the annotation, and not when that is removed', async () => {
    await operator.apply(user());
    const first = files().password;
    await operator.apply(rotated('1'));
    const second = files().password;
    expect([works(first), works(second)]).to.eql([false, true]);
    expect(secret().metadata.annotations[annotations.rotatePassword]).to.equal('1');
    await operator.apply({ ...user(), metadata: { name: 'shop', annotations: {} } });
    await operator.apply(rotated('1'));
    expect([files().password, operator.jobs.length]).to.eql([second, 2]);
  });

  it('keeps the old password, but follows the CA, while the new one is refused or unreadable', async () => {
    give('chosen', { password: 'one' });
    await operator.apply(user({ passwordFrom }));
    give('chosen', { password: 'two' });
    giveCa('both CAs');
    await operator.apply(user({ passwordFrom, opendistroSecurityRoles: ['absent'] }));
    expect(operator.ready(user()).reason).to.equal('RoleMissing');
    expect(files()).to.include({ password: 'one', 'ca.crt': 'both CAs' });
    lose('chosen');
    giveCa('second CA');
    await operator.apply(user({ passwordFrom }));
    expect(files()).to.include({ password: 'one', 'ca.crt': 'second CA' });
    expect([works('one'), binding()]).to.eql([true, { name: 'login' }]);
    give('chosen', { password: 'two' });
    await operator.settle();
    expect([files().password, works('two')]).to.eql(['two', true]);
  });

  it('shows a password that a Job has written, even if a bad edit came during that Job', async () => {
    await operator.apply(user());
    operator.put(rotated('1'));
    await operator.finish(operator.start(await operator.reconcile()));
    await operator.apply(rotated('1', user({ opendistroSecurityRoles: ['absent'] })));
    expect([operator.ready(user()).reason, works(files().password)]).to.eql(['RoleMissing', true]);
  });

  it('comes back after an edit or a deletion, and moves to a new name, all without a Job', async () => {
    await operator.apply(user());
    const first = files();
    world.put(secrets, { ...secret(), data: encoded({ password: 'edited' }) });
    await operator.settle();
    expect(files()).to.eql(first);
    lose('login');
    await operator.settle();
    world.put(secrets, { ...secret(), metadata: { ...secret().metadata, name: 'copy' } });
    await operator.apply(user({ connectionSecret: { name: 'other' } }));
    expect([secret(), files('other'), files('copy')]).to.eql([undefined, first, first]);
    expect([binding(), operator.jobs.length]).to.eql([{ name: 'other' }, 1]);
  });

  it('goes when the field does, and never holds the password of a spec that names no Secret', async () => {
    await operator.apply(user());
    const generated = files().password;
    give('chosen', { password: 'not for the readers of login' });
    onWrite(
      (_verb, name, object) => name === 'login' && expect(decoded(object).password ?? generated).to.equal(generated),
    );
    await operator.apply(declare('User', 'shop', { passwordFrom }));
    expect([secret(), binding(), operator.ready(user()).reason]).to.eql([undefined, undefined, 'Synced']);
    expect(files('demo-user-passwords')['passwords.json']).to.equal('[]');
  });

  describe('whose name is taken or refused', () => {
    it("leaves somebody else's Secret alone, and the password that it holds in force", async () => {
      const theirs = give('chosen', { password: 'one' });
      await operator.apply(declare('User', 'shop', { passwordFrom }));
      await operator.apply(user({ connectionSecret: { name: 'chosen' } }));
      expect(operator.ready(user())).to.include({ reason: 'SecretNameTaken' });
      expect([secret('chosen'), works('one'), binding()]).to.eql([theirs, true, undefined]);
      lose('chosen');
      await operator.settle();
      expect([works('one'), works(files('chosen').password)]).to.eql([false, true]);
    });

    it('stays with the older of two users, and passes on when that one is deleted', async () => {
      const younger = user({}, 'a-younger');
      await operator.apply(user(), younger);
      expect(operator.ready(younger).message).to.include('belongs to the user "shop"');
      expect([files().username, Object.keys(operator.stored.internalusers)]).to.eql(['shop', ['shop']]);
      await operator.remove(user());
      expect([files().username, works(files().password, 'a-younger')]).to.eql(['a-younger', true]);
    });

    it('is not given to a second resource for the same user, or to one whose user somebody else made', async () => {
      operator.stored.internalusers.theirs = { hash: 'theirs' };
      const second = user({ name: 'shop', connectionSecret: { name: 'second' } }, 'second');
      const theirs = user({ connectionSecret: { name: 'theirs' } }, 'theirs');
      await operator.apply(user(), rotated('1', second), theirs);
      expect([second, theirs].map((one) => operator.ready(one).reason)).to.eql(['Conflict', 'AlreadyExists']);
      expect([secret('second'), secret('theirs')]).to.eql([undefined, undefined]);
      await operator.remove(second, theirs);
      expect(files().password).to.satisfy(works);
    });

    it('keeps the earlier Secret working until the new one exists, and holds up no other user', async () => {
      await operator.apply(user());
      const { password } = files();
      const allow = refuse('other');
      giveCa('both CAs');
      const moved = rotated('1', user({ connectionSecret: { name: 'other' }, backendRoles: ['new'] }));
      await operator.apply(moved, user({ connectionSecret: { name: 'third' } }, 'third'));
      expect(conditionOf(operator.resource(moved), 'Stalled')).to.include({ reason: 'KubernetesRefused' });
      expect(files()).to.include({ password, 'ca.crt': 'both CAs' });
      expect([works(password), binding(), files('third').username]).to.eql([true, { name: 'login' }, 'third']);
      expect(operator.stored.internalusers.shop.backend_roles).to.eql(['new']);
      allow();
      await operator.settle();
      expect([secret(), works(password), works(files('other').password)]).to.eql([undefined, false, true]);
    });

    it('writes no password that it could not store', async () => {
      refuse('demo-user-passwords');
      await operator.apply(user());
      expect([operator.ready(user()).reason, operator.jobs.length]).to.eql(['KubernetesRefused', 0]);
    });
  });

  describe('when its resource is deleted', () => {
    it('goes before the finalizer does, and a later user of that name gets another password', async () => {
      await operator.apply(user());
      const { password } = files();
      const allow = refuse('login');
      await operator.remove(user());
      expect(operator.ready(user()).reason).to.equal('KubernetesRefused');
      allow();
      await operator.settle();
      expect([secret(), operator.resource(user())]).to.eql([undefined, undefined]);
      await operator.apply(user());
      expect([works(password), works(files().password)]).to.eql([false, true]);
    });

    for (const [policy, ofCluster, ofUser] of [
      ["the user's", {}, { deletionPolicy: 'Retain' }],
      ["the cluster's", { objectDeletionPolicy: 'Retain' }, {}],
    ]) {
      it(`stays under ${policy} Retain, and follows the CA`, async () => {
        await start(ofCluster);
        await operator.apply(user(ofUser));
        const first = files();
        await operator.remove(user());
        giveCa('both CAs');
        await operator.settle();
        expect([operator.resource(user()), files()]).to.eql([undefined, { ...first, 'ca.crt': 'both CAs' }]);
        await operator.apply(user(ofUser));
        expect([files().password, works(first.password)]).to.eql([first.password, true]);
      });
    }

    it('passes to a resource of another name unchanged', async () => {
      await operator.apply(user());
      const [first, renamed] = [secret(), user({ name: 'shop' }, 'renamed')];
      await operator.apply(renamed);
      await operator.remove(user());
      expect([secret(), binding(renamed), works(files().password)]).to.eql([first, { name: 'login' }, true]);
    });

    it('goes with the user once an absent cluster has returned', async () => {
      await operator.apply(user());
      world.put(claims, { metadata: { name: 'data', annotations: { [annotations.clusterUuid]: 'uuid-1' } } });
      operator.drop(user());
      const why = { reason: 'ClusterNotFound', message: '', gone: true };
      await objectsReconciler.withoutCluster(world.context, operator.cluster, why);
      expect([operator.resource(user()), works(files().password)]).to.eql([undefined, true]);
      await operator.settle();
      expect([secret(), operator.stored.internalusers]).to.eql([undefined, {}]);
    });
  });

  for (const lost of [[], ['login'], ['demo-user-passwords'], ['login', 'demo-user-passwords']]) {
    it(`works after a restore without status or UIDs${lost.map((name) => `, and without ${name}`).join('')}`, async () => {
      await operator.apply(rotated('1'));
      const { password } = files();
      operator.restart();
      lose(...lost);
      world.held.delete('OpensearchUser/shop');
      for (const one of [secret(), secret('demo-user-passwords')].filter(Boolean))
        world.put(secrets, { ...one, metadata: omit(one.metadata, ['uid']) });
      await operator.settle();
      await operator.apply(rotated('1'));
      expect([works(files().password), binding()]).to.eql([true, { name: 'login' }]);
      expect(files().password === password).to.equal(lost.length < 2);
    });
  }

  it('never gets a password that does not work, whichever write the controller dies before', async () => {
    const moved = rotated('1', user({ connectionSecret: { name: 'other' } }));
    for (let survived = 0, died = true; died; survived++) {
      await start();
      let left = survived;
      const untrue = [];
      died = false;
      onWrite((verb, name, object) => {
        if (left-- <= 0 && !died) throw new Error('killed');
        const { password } = decoded(object);
        const isNew = password && password !== files(name).password;
        if (verb !== 'dryRun' && isNew && !works(password)) untrue.push(name);
      });
      for (const step of [() => operator.put(user()), () => operator.put(moved), () => operator.drop(moved)]) {
        step();
        await operator.settle().catch((error) => expect(error.message).to.equal('killed'));
        if (left < 0 && !died) {
          died = true;
          await operator.settle();
        }
        const live = operator.resource(moved);
        const shown = ['login', 'other'].filter((name) => secret(name));
        expect(shown, `after ${survived} writes`).to.eql(live ? [live.spec.connectionSecret.name] : []);
        expect(shown.every((name) => works(files(name).password))).to.equal(true);
      }
      expect([untrue, files('demo-user-passwords')['passwords.json']]).to.eql([[], '[]']);
    }
  });

  it('is not made without security', async () => {
    await start({ security: { enabled: false } });
    await operator.apply(user());
    expect(operator.ready(user()).reason).to.equal('SecurityDisabled');
    expect([secret(), secret('demo-user-passwords')]).to.eql([undefined, undefined]);
  });

  it('follows the Service unless the cluster is paused, and warns if the certificate lacks its name', async () => {
    await operator.apply(user());
    const warning = () => conditionOf(operator.resource(user()), 'HostNotInCertificate');
    expect(warning()).to.equal(undefined);
    Object.assign(operator.cluster.spec.general, { serviceName: 'search', httpPort: 443 });
    operator.cluster.spec.paused = true;
    await operator.settle();
    expect(files().uri).to.equal('https://logs.prod.svc:9200');
    operator.cluster.spec.paused = false;
    await operator.settle();
    expect(files().uri).to.equal('https://search.prod.svc:443');
    expect(warning().message).to.include('not valid for search.prod.svc');
  });

  it('warns while the cluster refuses every password', async () => {
    await operator.apply(user());
    const warning = () => conditionOf(operator.resource(user()), 'PasswordLoginOff');
    operator.cluster.spec.security.login = { passwordLogin: false };
    await operator.settle();
    expect(warning().message).to.include('passwordLogin is false');
    operator.cluster.spec.security.login = undefined;
    await operator.settle();
    expect(warning()).to.equal(undefined);
  });

  it("may take the name of none of a cluster's own Secrets", () => {
    const own = [
      ...Object.values(secretNames('a')),
      ...CLIENTS.flatMap((client) => Object.values(clientSecretNames('a', client))),
      ...[names.fingerprintKeyName, names.objectsSecretName, names.userPasswordsName].map((nameOf) => nameOf('a')),
    ];
    expect(own.filter((name) => !new RegExp(`^a-(${OWN_SECRET_ENDINGS})$`).test(name))).to.eql([]);
  });
});
