import { join } from 'node:path';
import { expect } from 'chai';
import { API_VERSION } from '../../shared/names.ts';
import { startApiServer } from '../harness/api-server.ts';
import { PROJECT } from '../harness/process.ts';
import { blocksOf, pages, read } from '../unit/docs/pages.ts';
import { checkBlock, checkManifest } from './docs/check.ts';

const blocks = pages
  .flatMap((page) => blocksOf(page))
  .filter(({ language, text }) => /^(ya?ml|json)$/.test(language) || /^\s*(apiVersion|spec):/m.test(text));

const mistakes = {
  'a wrong field in a manifest': [
    read('deploy/examples/minimal.yaml').replace('diskSize', 'disk'),
    /unknown field "spec.nodePools\[0\].disk"/,
  ],
  'a wrong field in a fragment': ['spec: { dashboards: { enabled: true } }', /unknown field "spec.dashboards.enabled"/],
  'what only the schema refuses': [
    'spec: { general: { additionalConfig: { node: { roles: [data] } } } }',
    /ZodError|"path"/,
  ],
  'a wrong setting': ['# deploy/operator/config.yaml\nlog: { colour: true }', /log.colour: no such setting/],
  'a wrong kustomization': ['# deploy/kustomization.yaml\ncomponents: [absent]', /absent.*no such file/],
  'a block of no known sort': ['replicas: 3', /Cannot tell what this block is/],
};

describe('the manifests of the manual', function () {
  this.timeout(180_000);
  let server;

  before(async () => {
    server = await startApiServer();
    await server.kubectl(['apply', '-k', join(PROJECT, 'crds')]);
    await server.kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
  });
  after(() => server?.stop());

  it('are all found', () => {
    const fences = pages.flatMap((page) => read(page).match(/(```|~~~)ya?ml/g) ?? []);
    expect(blocks.length).to.be.at.least(fences.length).and.above(0);
  });

  for (const { place, text } of blocks) it(`are accepted at ${place}`, () => checkBlock(server, text));

  it("are accepted in the HTTP API's example", async () => {
    const [, body] = /^api operations [^]*?-d '(.*)'/m.exec(read('docs/api.md'));
    await checkManifest(server, { apiVersion: API_VERSION, kind: 'OpenSearchOperation', ...JSON.parse(body) });
  });

  for (const [mistake, [text, message]] of Object.entries(mistakes)) {
    it(`would be refused for ${mistake}`, async () => {
      expect(await checkBlock(server, text).then(() => 'accepted', String)).to.match(message);
    });
  }
});
