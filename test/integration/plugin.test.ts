import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { connect } from '../../shared/kubernetes/client.ts';
import { startApiServer } from '../harness/api-server.ts';
import { plugin } from '../harness/plugin.ts';
import { PROJECT } from '../harness/process.ts';
import { describeCommands } from './plugin/commands.ts';
import { describeFolder } from './plugin/folder.ts';
import { form } from './plugin/formed.ts';
import { keystore, listOf, manifest, ref } from './plugin/given.ts';
import { describePlan } from './plugin/plan.ts';
import { describeStatus } from './plugin/status.ts';

/** The path of a kubeconfig like the server's, whose user takes this long to log in. */
function slowLogin({ kubeconfig, token }, seconds) {
  const apiVersion = 'client.authentication.k8s.io/v1';
  const credential = JSON.stringify({ apiVersion, kind: 'ExecCredential', status: { token } });
  const args = ['-c', `sleep ${seconds}; echo "$0"`, credential];
  const users = [{ name: 'test', user: { exec: { apiVersion, command: 'sh', args, interactiveMode: 'Never' } } }];
  writeFileSync(`${kubeconfig}.slow`, JSON.stringify({ ...JSON.parse(readFileSync(kubeconfig, 'utf8')), users }));
  return `${kubeconfig}.slow`;
}

describe('kubectl opensearch', function () {
  this.timeout(180_000);
  let server, kubernetes, loggingIn;

  before(async () => {
    server = await startApiServer();
    await server.kubectl(['apply', '-k', join(PROJECT, 'crds')]);
    await server.kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
    kubernetes = connect({ kubeconfig: server.kubeconfig });
    await server.kubectl(['apply', '-f', '-'], { input: listOf(keystore('CANARY-secret'), manifest()) });
    // It waits while the other tests run.
    loggingIn = plugin(['status', '-A', `--kubeconfig=${slowLogin(server, 22)}`]);
    await form(kubernetes, ref);
  });
  after(() => server?.stop());

  const given = () => ({ server, kubernetes });
  describe('commands', () => describeCommands(given));
  describe('plan', () => describePlan(given));
  describe('status', () => describeStatus(given));
  describe('plan of a folder', () => describeFolder(given));
  describe('logging in', () => {
    it('may take longer than 20 seconds', async () => {
      const { code, stdout, stderr } = await loggingIn;
      expect([code, stderr]).to.eql([0, '']);
      expect(stdout).to.include('logs');
    });
  });
});
