/** `KUBERNETES_VERSION=1.32 npm run test:integration -- THIS_FILE` runs the same on another version. */
import { globSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { toMerged, without } from 'es-toolkit';
import { parse, stringify } from 'yaml';
import { clusters } from '../../shared/api/cluster/resource.ts';
import { definitions } from '../../shared/api/crd/files.ts';
import { connect } from '../../shared/kubernetes/client.ts';
import { GROUP } from '../../shared/names.ts';
import { startApiServer } from '../harness/api-server.ts';
import { oldestKubernetes } from '../harness/oldest-kubernetes.ts';
import { PROJECT } from '../harness/process.ts';
import { eventually } from '../harness/wait.ts';
import { describeRemoval } from './installation/removal.ts';
import { describeCatchUp } from './manager/catch-up.ts';
import { compliant, documentedPlatform, refused } from './teams/limits.ts';

const version = process.env.KUBERNETES_VERSION || oldestKubernetes();

/** Stands in for a CRD of the Prometheus Operator. */
const monitoringCrd = (kind, plural) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${plural}.monitoring.coreos.com` },
  spec: {
    group: 'monitoring.coreos.com',
    scope: 'Namespaced',
    names: { kind, plural },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
});

describe(`the installation on Kubernetes ${version}`, () => {
  let server;
  const apply = (...args) => server.kubectl(['apply', '--warnings-as-errors', '--validate=strict', ...args]);

  before(async () => {
    server = await startApiServer({ version });
    const items = [
      monitoringCrd('ServiceMonitor', 'servicemonitors'),
      monitoringCrd('PrometheusRule', 'prometheusrules'),
    ];
    await server.kubectl(['apply', '-f', '-'], { input: { apiVersion: 'v1', kind: 'List', items } });
  });
  after(() => server?.stop());

  it('runs on that version, and the manual names the same oldest one as the README', async () => {
    const { gitVersion } = JSON.parse(await server.kubectl(['get', '--raw=/version']));
    expect(`${gitVersion}.`).to.include(`v${version}.`);
    expect(oldestKubernetes('docs/install.md')).to.equal(oldestKubernetes());
  });

  it('takes the CRDs and both kustomizations without a warning', async () => {
    expect((await apply('-k', join(PROJECT, 'deploy'))).match(/^customresourcedefinition.* created$/gm)).to.have.length(
      definitions.length,
    );
    await server.kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
    await server.kubectl(['create', 'namespace', 'opensearch']);
    expect(await apply('-k', join(PROJECT, 'deploy/single-namespace'))).to.match(/^deployment.* created$/m);
  });

  describe("a standby's cache", () => describeCatchUp(() => server, { mayList: true }));

  it('takes every example', async () => {
    const examples = globSync(join(PROJECT, 'deploy/examples/**/*.yaml')).filter(
      (file) => !file.endsWith('kustomization.yaml'),
    );
    expect(examples).to.have.length.above(5);
    // A dry run, because several examples have a cluster of the same name.
    const output = await apply('--dry-run=server', ...examples.map((file) => `--filename=${file}`));
    expect(output.match(/ created /g)).to.have.length.at.least(examples.length);
  });

  it('keeps a resource usable whose stored duration is beyond the limit (F43b)', async () => {
    const crd = ['customresourcedefinition', `${clusters.plural}.${GROUP}`];
    const rule = `/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/updateStrategy/properties/rejoinTimeout/x-kubernetes-validations`;
    await server.kubectl(['patch', ...crd, '--type=json', '-p', JSON.stringify([{ op: 'remove', path: rule }])]);
    const kubernetes = connect({ kubeconfig: server.kubeconfig });
    const spec = { ...compliant, updateStrategy: { rejoinTimeout: '9999999999h' } };
    const metadata = { name: 'endless', namespace: 'default' };
    await eventually('the earlier CRD', () => kubernetes.create(clusters, { metadata, spec }), { everyMs: 100 });

    await apply('-k', join(PROJECT, 'deploy/definitions'));
    const patch = (change, ...flags) =>
      server.kubectl(['patch', clusters.plural, 'endless', '--type=merge', '-p', JSON.stringify(change), ...flags]);
    const longer = () => patch({ spec: { updateStrategy: { rejoinTimeout: '99999999999h' } } }, '--dry-run=server');
    await eventually('the limit', async () => /at most 999999h/.test(await longer().catch(String)), { everyMs: 100 });
    expect(await patch({ status: { phase: 'Running' } }, '--subresource=status')).to.match(/patched$/m);
    expect(await patch({ spec: { paused: true } })).to.match(/patched$/m);
    await kubernetes.delete(clusters, metadata);
  });

  describe('when the operator is removed', () => describeRemoval(() => server));

  describe('installed again', () => {
    it('takes every component, and enforces their limits', async () => {
      const file = join(documentedPlatform(server), 'kustomization.yaml');
      // One component is for the kustomization that installs Argo CD.
      const components = without(readdirSync(join(PROJECT, 'deploy/components')), 'argocd-health').map(
        (name) => `../deploy/components/${name}`,
      );
      writeFileSync(file, stringify({ ...parse(readFileSync(file, 'utf8')), components }));
      expect(await apply('-k', join(file, '..'))).to.match(/^deployment.* created$/m);

      const kubernetes = connect({ kubeconfig: server.kubeconfig });
      const metadata = { generateName: 'limited-', namespace: 'default' };
      const outcome = (changes) =>
        kubernetes.create(clusters, { metadata, spec: toMerged(compliant, changes) }).then(() => 'accepted', String);
      for (const [what, [changes, message]] of Object.entries(refused)) {
        // The API server takes a moment to load a new policy.
        await eventually(`${what} to be refused`, async () => expect(await outcome(changes)).to.include(message), {
          seconds: 20,
          everyMs: 200,
        });
      }
      expect(await outcome({})).to.equal('accepted');
    });
  });
});
