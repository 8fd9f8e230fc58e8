import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect } from 'chai';
import { parse } from 'yaml';
import { restores } from '../../../shared/api/backup/restore.ts';
import { snapshots } from '../../../shared/api/backup/snapshot.ts';
import { clusters } from '../../../shared/api/cluster/resource.ts';
import { operationKind } from '../../../shared/api/operation/resource.ts';
import { configMaps, events, secrets, services } from '../../../shared/kubernetes/kinds.ts';
import { plugin, pluginEnvironment, pluginPath } from '../../harness/plugin.ts';
import { eventually } from '../../harness/wait.ts';
import { reconcileOnce } from './formed.ts';
import { manifest, ref } from './given.ts';

export function describeCommands(given) {
  let server, kubernetes;
  before(() => ({ server, kubernetes } = given()));

  const run = (args, input?) => plugin(args, { input, env: { KUBECONFIG: server.kubeconfig } });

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
    expect(all.stdout).to.match(/^NAMESPACE.*\ndefault +logs +green +5\/5 +2\.19\.1 +Running +none\n$/);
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
    expect(specs[0].ttlSecondsAfterFinished).to.equal(604_800);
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
    const watch = spawn(process.execPath, [pluginPath(), 'status', '-w', `--kubeconfig=${server.kubeconfig}`], {
      env: pluginEnvironment(),
    });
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
}
