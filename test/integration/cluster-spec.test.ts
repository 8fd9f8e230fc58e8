import { join } from 'node:path';
import { startApiServer } from '../harness/api-server.ts';
import { PROJECT } from '../harness/process.ts';
import { describeExpose } from './cluster-spec/expose.ts';
import { describeLogin } from './cluster-spec/login.ts';
import { describeMigrated } from './cluster-spec/migrated.ts';
import { describeRemotes } from './cluster-spec/remotes.ts';
import { describeRendered } from './cluster-spec/rendered.ts';
import { describeStandby } from './cluster-spec/standby.ts';
import { describeValidation } from './cluster-spec/validation.ts';

describe('an OpenSearchCluster on a real API server', function () {
  this.timeout(180_000);
  let server;
  const kubectl = (args, options?) => server.kubectl(args, options);
  const send = async (args, input?) => JSON.parse(await kubectl([...args, '-o', 'json'], { input }));
  const tryOut = (input) => send(['create', '--dry-run=server', '-f', '-'], input);
  const refusal = (attempt) => attempt.then(() => 'accepted', String);

  before(async () => {
    server = await startApiServer();
    await server.kubectl(['apply', '-k', join(PROJECT, 'crds')]);
    await server.kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
  });
  after(() => server?.stop());

  const api = { kubectl, send, tryOut, refusal };
  describe('as a manifest', () => describeValidation(api));
  describe('with spec.expose', () => describeExpose(api));
  describe('with spec.security.login', () => describeLogin(api));
  describe('with links to other clusters', () => describeRemotes(api));
  describe('with spec.standby', () => describeStandby(api));
  describe('from migrate', () => describeMigrated(api));
  describe('rendered into a restricted namespace', () => describeRendered(api));
});
