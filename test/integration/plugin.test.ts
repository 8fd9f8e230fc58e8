import { join } from 'node:path';
import { connect } from '../../shared/kubernetes/client.ts';
import { startApiServer } from '../harness/api-server.ts';
import { PROJECT } from '../harness/process.ts';
import { describeCommands } from './plugin/commands.ts';
import { form } from './plugin/formed.ts';
import { keystore, listOf, manifest, ref } from './plugin/given.ts';
import { describePlan } from './plugin/plan.ts';

describe('kubectl opensearch', function () {
  this.timeout(180_000);
  let server, kubernetes;

  before(async () => {
    server = await startApiServer();
    await server.kubectl(['apply', '-k', join(PROJECT, 'crds')]);
    await server.kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
    kubernetes = connect({ kubeconfig: server.kubeconfig });
    await server.kubectl(['apply', '-f', '-'], { input: listOf(keystore('CANARY-secret'), manifest()) });
    await form(kubernetes, ref);
  });
  after(() => server?.stop());

  const given = () => ({ server, kubernetes });
  describe('commands', () => describeCommands(given));
  describe('plan', () => describePlan(given));
});
