import { connect } from '../../shared/kubernetes/client.ts';
import { startApiServer } from '../harness/api-server.ts';
import { THEIR_CRDS } from '../harness/old-clusters/of-operator.ts';
import { startInstalled } from '../harness/replica.ts';
import { describeController } from './adoption/controller.ts';
import { describePreview } from './adoption/preview.ts';

describe('adopting a running cluster', () => {
  let server, kubernetes, replica;

  before(async () => {
    server = await startApiServer({ controllers: true });
    kubernetes = connect({ kubeconfig: server.kubeconfig });
    await server.kubectl(['apply', '-f', '-'], { input: { apiVersion: 'v1', kind: 'List', items: THEIR_CRDS } });
    replica = await startInstalled(server);
  });
  afterEach(function () {
    if (this.currentTest.state === 'failed') console.log(replica.log.slice(-3000));
  });
  after(async () => {
    replica?.signal('SIGKILL');
    await server?.stop();
  });

  const api = () => ({ server, kubernetes });
  describe('without --yes, or with an obstacle', () => describePreview(api));
  describe('the controller', () => describeController(api));
});
