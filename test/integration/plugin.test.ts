import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect } from 'chai';
import { parse } from 'yaml';
import { restores } from '../../shared/backup/restore.ts';
import { snapshots } from '../../shared/backup/snapshot.ts';
import { clusters } from '../../shared/cluster/resource.ts';
import { connect } from '../../shared/kubernetes/client.ts';
import { configMaps, events, secrets, services } from '../../shared/kubernetes/kinds.ts';
import { API_VERSION, GROUP } from '../../shared/names.ts';
import { operationKind } from '../../shared/operation/resource.ts';
import { startApiServer } from '../harness/api-server.ts';
import { outline, plugin, pluginPath } from '../harness/plugin.ts';
import { PROJECT } from '../harness/process.ts';
import { eventually } from '../harness/wait.ts';
import { form, reconcileOnce } from './plugin/formed.ts';

const ref = { name: 'logs', namespace: 'default' };

/** Every value that must never be shown begins with CANARY. */
function manifest(edit = (_spec) => {}, name = 'logs') {
  const spec = {
    general: {
      version: '2.19.1',
      keystore: [{ secret: { name: 's3' } }],
      pluginsList: ['https://user:CANARY-url@plugins.example/a.zip?sig=CANARY-query'],
      additionalConfig: { 'plugins.alerting.mail.password': 'CANARY-setting', 'node.attr.rack': 'r1' },
      snapshotRepositories: [
        { name: 'backups', type: 's3', settings: { bucket: 'b', endpoint: 'https://me:CANARY-repository@s3.example' } },
      ],
    },
    nodePools: [
      { component: 'managers', replicas: 3, roles: ['cluster_manager'], diskSize: '1Gi' },
      {
        component: 'data',
        replicas: 2,
        roles: ['data'],
        diskSize: '1Gi',
        jvm: '-Xmx1g -Dproxy.password=CANARY-jvm',
        env: [{ name: 'INNOCENT', value: 'CANARY-env' }],
        annotations: { 'example.com/api-token': 'CANARY-annotation' },
        sidecarContainers: [{ name: 'shipper', image: 'shipper', args: ['-u', 'me:CANARY-argument'] }],
      },
    ],
  };
  edit(spec);
  return { apiVersion: API_VERSION, kind: 'OpenSearchCluster', metadata: { name }, spec };
}

const keystore = (key) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 's3' }, stringData: { key } });
const listOf = (...items) => ({ apiVersion: 'v1', kind: 'List', items });

describe('kubectl opensearch', function () {
  this.timeout(180_000);
  let server, kubernetes;

  const run = (args, input?, kubeconfig = server.kubeconfig) =>
    plugin(args, { input, env: { KUBECONFIG: kubeconfig } });
  const apply = (input, ...flags) => server.kubectl(['apply', '-f', '-', ...flags], { input });
  async function plans(items, flags = [], kubeconfig?) {
    const { code, stdout, stderr } = await run(
      ['plan', '-f', '-', '-o', 'json', ...flags],
      listOf(...items),
      kubeconfig,
    );
    expect(stderr).to.equal('');
    expect(stdout).not.to.contain('CANARY');
    return Object.assign(JSON.parse(stdout).clusters, { code });
  }

  before(async () => {
    server = await startApiServer();
    await server.kubectl(['apply', '-k', join(PROJECT, 'crds')]);
    await server.kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
    kubernetes = connect({ kubeconfig: server.kubeconfig });
    await apply(listOf(keystore('CANARY-secret'), manifest()));
    await form(kubernetes, ref);
  });
  after(() => server?.stop());

  describe('plan', () => {
    const everything = 'opensearchclusters,statefulsets,pods,pvc,configmaps,secrets,services,jobs,events,pdb,roles';
    const versions = () => server.kubectl(['get', everything, '-o', 'jsonpath={.items[*].metadata.resourceVersion}']);
    let untouched;
    before(async () => {
      // A plan would mention one that has not ended.
      await server.kubectl(['delete', 'opensearchoperations', '--all']);
      untouched = await versions();
    });

    it('finds nothing to do for the manifest that runs, even with --fail-on change', async () => {
      const { code, stdout } = await run(['plan', '-f', '-', '--fail-on', 'change'], manifest());
      expect(stdout).to.match(/^OpenSearchCluster default\/logs\n\nNothing changes\.\n$/);
      expect(code).to.equal(0);
    });

    it('lists restarts in order with their fields, and says what it could not know', async () => {
      const edited = manifest(({ general, nodePools }) => {
        delete general.additionalConfig['node.attr.rack'];
        nodePools[1].env[0].value = 'CANARY-other';
      });
      const { 0: plan, code } = await plans([edited], ['--fail-on', 'disruption']);
      expect(code).to.equal(3);
      const order = ['data-1', 'data-0', 'managers-2', 'managers-1', 'managers-0'];
      expect(outline(plan)).to.eql([...order.map((node) => `Restart logs-${node}`), 'Run settle']);
      expect(plan.steps[0].fields).to.have.members([
        'nodePools[data].env[INNOCENT].value',
        'additionalConfig.node.attr.rack',
      ]);
      expect(plan.steps[4].fields).to.eql(['additionalConfig.node.attr.rack']);
      expect(plan.unknown.join()).to.contain('Where the shards are');
    });

    it('previews a rename, a new disk, a setting, hibernation and a cluster that does not exist', async () => {
      const [rename, larger, smaller, setting, asleep, fresh] = await plans([
        manifest(({ nodePools }) => (nodePools[1].component = 'hot')),
        manifest(({ nodePools }) => (nodePools[1].diskSize = '2Gi')),
        manifest(({ nodePools }) => (nodePools[1].diskSize = '512Mi')),
        manifest((spec) => (spec.clusterSettings = { 'search.max_buckets': 5 })),
        manifest((spec) => (spec.hibernate = true)),
        manifest(({ general }) => delete general.snapshotRepositories, 'fresh'),
      ]);
      const removals = ['Remove logs-data-1', 'Remove logs-data-0', 'DeletePool data', 'Run settle'];
      expect(outline(rename)).to.eql(['Add logs-hot-0,logs-hot-1', ...removals]);
      expect(outline(larger)).to.eql(['GrowDisk logs-data-0', 'GrowDisk logs-data-1', 'Run join']);
      expect(outline(smaller)).to.eql(['Replace logs-data-1', 'Replace logs-data-0', 'Run settle']);
      expect(smaller.steps[0].fields).to.eql(['nodePools[data].diskSize']);
      expect(outline(setting)).to.eql(['Run settings']);
      expect(asleep.steps.map(({ outage }) => Boolean(outage))).to.eql([true, true]);
      expect(fresh.exists).to.equal(false);
      expect(outline(fresh)).to.eql([
        'Add fresh-managers-0,fresh-managers-1,fresh-managers-2',
        'Add fresh-data-0,fresh-data-1',
        'Run join',
      ]);
      expect([rename, larger, smaller, setting, asleep, fresh].flatMap(({ refusal }) => refusal ?? [])).to.eql([]);
    });

    it('puts the preflight, the maintenance window and a backup before an upgrade', async () => {
      const [plan] = await plans([
        manifest((spec) => {
          spec.general.version = '3.5.0';
          spec.backup = { repository: 'backups' };
          spec.updateStrategy = { maintenanceWindow: { schedule: '0 0 29 2 *', duration: '1s' } };
        }),
      ]);
      expect(outline(plan).slice(0, 4)).to.eql(['Run preflight', 'Wait', 'Run snapshot', 'Restart logs-data-1']);
      expect(plan.steps[3].fields).to.eql(['general.version']);
    });

    it("gives the API server's refusals and the planner's, with exit code 2", async () => {
      const all = await plans([
        manifest(({ general }) => (general.verison = '3.5.0')),
        manifest((spec) => (spec.security = { enabled: false })),
        manifest(({ general }) => (general.version = '2.19.0')),
        manifest(({ general }) => (general.keystore[0].secret.name = 'absent')),
        manifest(({ general }) =>
          Object.assign(general, { version: '3.5.0', additionalConfig: { 'knn.plugin.enabled': 'true' } }),
        ),
        manifest(() => {}, 'kubernetes'),
        manifest(({ general }) => (general.snapshotRepositories[0].settings.access_key = 'CANARY-refused')),
        manifest(({ nodePools }) => (nodePools[1].labels = { 'no spaces': 'x' })),
      ]);
      expect(all.code).to.equal(2);
      expect(all.map(({ refusal }) => refusal.reason)).to.eql([
        'Rejected',
        'Rejected',
        'DowngradeRefused',
        'SecretMissing',
        'RemovedSettings',
        'NameTaken',
        'Rejected',
        'TemplateRefused',
      ]);
      expect(all[0].refusal.message).to.contain('spec.general.verison');
    });

    it('restarts for a Secret in the same file only if its data differs, and for a new trusted name', async () => {
      const trusting = manifest((spec) => (spec.security = { tls: { transport: { nodesDn: ['CN=remote'] } } }));
      const [[same, trust], [other]] = await Promise.all([
        plans([keystore('CANARY-secret'), manifest(), trusting]),
        plans([keystore('CANARY-new'), manifest()]),
      ]);
      expect(same.steps).to.eql([]);
      expect(trust.steps[0].fields).to.eql(['security.tls (nodesDn)']);
      expect(other.steps[0].fields).to.eql(['the data of Secret s3']);
    });

    it('has written nothing', async () => {
      expect(untouched.split(' ')).to.have.length.above(25);
      expect(await versions()).to.equal(untouched);
    });

    it('needs no right to Secrets', async () => {
      const rules = [
        { apiGroups: [GROUP], resources: ['opensearchclusters'], verbs: ['get', 'create', 'patch'] },
        { apiGroups: [GROUP], resources: ['opensearchoperations', 'opensearchsnapshots'], verbs: ['list'] },
        {
          apiGroups: ['', 'apps', 'batch'],
          resources: ['pods', 'persistentvolumeclaims', 'configmaps', 'services', 'events', 'statefulsets', 'jobs'],
          verbs: ['get', 'list'],
        },
      ];
      const rbac = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata: { name: 'ci' } };
      const subjects = [{ kind: 'ServiceAccount', name: 'ci' }];
      await apply(
        listOf(
          { ...rbac, apiVersion: 'v1', kind: 'ServiceAccount' },
          { ...rbac, kind: 'Role', rules },
          {
            ...rbac,
            kind: 'RoleBinding',
            subjects,
            roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: 'ci' },
          },
        ),
      );
      const [plan] = await plans(
        [manifest(({ nodePools }) => (nodePools[1].replicas = 3))],
        [],
        await server.kubeconfigFor('default', 'ci'),
      );
      expect(outline(plan)).to.eql(['Add logs-data-2', 'Run join']);
      expect(plan.unknown).to.eql(['Whether Secret "s3" exists: you may not read it. It is taken to exist.']);
    });

    it('removes what a server-side apply would remove', async () => {
      await apply(
        manifest(() => {}, 'flux'),
        '--server-side',
        '--field-manager=flux',
      );
      const [plan] = await plans([manifest(({ nodePools }) => nodePools.pop(), 'flux')]);
      await kubernetes.delete(clusters, { ...ref, name: 'flux' });
      expect(plan.changes.map(({ field, to }) => [field, to])).to.eql([['nodePools[data]', undefined]]);
    });
  });

  it('names the cause of bad input in one line, with exit code 1', async () => {
    const replies = await Promise.all([
      run(['plan', '-f', '-'], { ...manifest(), apiVersion: 'opensearch.org/v1' }),
      run(['status', 'lgos']),
      run(['status', '--context', 'other']),
    ]);
    const causes = [/migrate/, /no OpenSearchCluster "lgos"\. It has logs/, /no usable context "other"/];
    replies.forEach(({ code, stdout, stderr }, position) => {
      expect([code, stdout]).to.eql([1, '']);
      expect(stderr)
        .to.match(/^error: .*\n$/)
        .and.match(causes[position]);
    });
  });

  it('shows status without colour in a pipe, as YAML, and for all namespaces', async () => {
    const [text, yaml, all] = await Promise.all([
      run(['status']),
      run(['status', 'logs', '-o', 'yaml']),
      run(['status', '-A']),
    ]);
    expect(text.stdout)
      .to.match(/Health: +green\n/)
      .and.match(/Certificates: +expire .*\(in 36\dd\)/)
      .and.match(/logs-managers-0 +Ready +2\.19\.1 +elected manager/);
    expect(text.stdout).not.to.contain('\x1b');
    expect(parse(yaml.stdout)).to.include({ phase: 'Running', readyNodes: '5/5' });
    expect(all.stdout).to.match(/^NAMESPACE.*\ndefault +logs +green +5\/5 +2\.19\.1 +Running\n$/);
  });

  it("prints the admin's credentials", async () => {
    const { data } = await kubernetes.get(secrets, { ...ref, name: 'logs-admin-password' });
    const printed = JSON.parse((await run(['credentials', '-o', 'json'])).stdout);
    expect(printed).to.include({
      url: 'https://logs.default.svc:9200',
      username: 'admin',
      password: atob(data.password),
    });
    expect(printed.ca).to.equal(atob((await kubernetes.get(secrets, { ...ref, name: 'logs-ca' })).data['ca.crt']));
  });

  it('creates each request, shows its progress, and exits as it ends', async () => {
    async function answer(kind, status) {
      const request = await eventually('the request', async () => (await kubernetes.list(kind, 'default'))[0]);
      await kubernetes.replaceStatus(kind, { ...request, status });
      return request.spec;
    }
    const [restart, snapshot, restore, ...specs] = await Promise.all([
      run(['restart', 'logs', '--pool', 'data', '--waive', 'KeepLastCopy', '--reason', 'a leak', '--timeout', '3s']),
      run(['snapshot', 'logs', '--indices', 'a,b*', '--verify']),
      run(['restore', 'logs', '--snapshot', 'nightly-7', '--rename-pattern', '(.+)', '--rename-replacement', 'old-$1']),
      answer(operationKind, { phase: 'Running', progress: '1/2', message: 'Restarting.' }),
      answer(snapshots, { phase: 'Complete', message: 'Taken.', snapshot: 'nightly-7' }),
      answer(restores, { phase: 'Failed', message: 'No such snapshot.' }),
    ]);
    expect(specs[0]).to.deep.include({ type: 'Restart', pool: 'data', waive: ['KeepLastCopy'], requester: 'admin' });
    expect(specs[1]).to.deep.include({ repository: 'backups', indices: ['a', 'b*'], verification: {} });
    expect(specs[2]).to.include({ snapshot: 'nightly-7', renameReplacement: 'old-$1', replaceExisting: false });
    expect(restart.code).to.equal(1);
    expect(restart.stderr).to.match(/\] Running 1\/2: Restarting\.\n[^]*Stopped waiting/);
    expect([snapshot.code, snapshot.stdout]).to.eql([0, 'Complete: Taken.\nSnapshot: nightly-7\n']);
    expect([restore.code, restore.stdout]).to.eql([1, 'Failed: No such snapshot.\n']);
  });

  it('tells what was done and why', async () => {
    const { stdout } = await run(['history']);
    expect(stdout).to.match(/Job\/logs-join-\w+ +succeeded +For generation 1 of the spec/);
    expect(stdout).to.match(/OpenSearchOperation\/logs-restart-\w+ +Running +Asked by admin: a leak\./);
    expect(stdout)
      .to.match(/Event\/Running +5\/5 nodes are ready/)
      .and.not.contain('logs-observe');
  });

  it('writes a report in which no planted secret is found', async () => {
    const involvedObject = { kind: 'Pod', name: 'logs-data-0', namespace: 'default' };
    await kubernetes.create(events, {
      metadata: { ...ref, name: 'echo' },
      involvedObject,
      message: 'cannot parse CANARY-env',
    });
    await kubernetes.patch(services, ref, { metadata: { annotations: { note: 'token=CANARY-note' } } });
    const stored = JSON.stringify(await kubernetes.list(configMaps, 'default'));
    expect(stored).to.contain('CANARY-env').and.contain('CANARY-setting');

    const file = join(dirname(server.kubeconfig), 'report.tar.gz');
    expect((await run(['report', '--file', file])).code).to.equal(0);
    const archive = gunzipSync(readFileSync(file)).toString();
    expect(archive.match(/.{0,60}(CANARY|last-applied|PRIVATE KEY).*/g)).to.equal(null);
    const values = (await kubernetes.list(secrets, 'default')).flatMap(({ data }) => Object.values(data));
    expect(
      values.flatMap((value) => [value, atob(value)]).filter((value) => value.length > 8 && archive.includes(value)),
    ).to.eql([]);
    for (const kept of [
      'logs-accepted-spec',
      'revision.json:',
      'node.attr.rack: r1',
      'logs-security-state',
      'cannot parse <hidden>',
      'name: INNOCENT',
    ])
      expect(archive).to.contain(kept);
  });

  it('pauses once the operator has seen it, which a watch shows, and resumes', async () => {
    const watch = spawn(process.execPath, [pluginPath(), 'status', '-w', `--kubeconfig=${server.kubeconfig}`]);
    let watched = '';
    watch.stdout.on('data', (text) => (watched += text));
    try {
      await once(watch.stdout, 'data');
      const pausing = run(['pause', 'logs']);
      await eventually('the edit', async () => (await kubernetes.get(clusters, ref)).spec.paused);
      await reconcileOnce(kubernetes, ref);
      expect(await pausing).to.include({ code: 0, stdout: 'opensearchcluster/logs paused\n' });
      await eventually('the watch', () => /Phase: +Running[^]*Phase: +Paused/.test(watched), { seconds: 10 });
    } finally {
      watch.kill();
    }
    await run(['resume', 'logs', '--no-wait']);
    expect((await kubernetes.get(clusters, ref)).spec.paused).to.equal(false);
  });
});
