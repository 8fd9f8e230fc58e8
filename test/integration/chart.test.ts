import { appendFileSync, cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import { omit, sortBy } from 'es-toolkit';
import { parse } from 'yaml';
import { Config, loadConfig } from '../../controller/runtime/config.ts';
import { chartFiles, OLDEST_KUBERNETES } from '../../deploy/packaging/chart-files.ts';
import { kustomize, objectsIn } from '../../deploy/packaging/manifests.ts';
import { CHART, LONGEST_RELEASE, template } from '../harness/helm.ts';
import { oldestKubernetes } from '../harness/oldest-kubernetes.ts';
import { PROJECT } from '../harness/process.ts';

const RELEASE_LABELS = ['instance', 'managed-by', 'version'].map((name) => `app.kubernetes.io/${name}`);
const KEEP = 'helm.sh/resource-policy';
const OPERATOR_ONLY = { install: { definitions: false } };

const idOf = ({ kind, metadata }) => `${kind} ${metadata.name}`;
const find = (objects, kind) => objects.find((object) => object.kind === kind);
const refusal = (values, options?) => template(values, options).then(() => 'accepted', String);

/** Leaves out what Helm must add, the hash in the ConfigMap's name, and the comments in the config. */
function comparable(objects) {
  const text = JSON.stringify(objects).replaceAll(/(opensearch-operator-config)-\w{10}/g, '$1');
  return sortBy(JSON.parse(text), [idOf]).map(({ metadata, ...object }) => {
    if (object.data?.['config.yaml']) object.data['config.yaml'] = parse(object.data['config.yaml']);
    const { labels = {}, annotations = {} } = metadata;
    return {
      ...object,
      metadata: { ...metadata, labels: omit(labels, RELEASE_LABELS), annotations: omit(annotations, [KEEP]) },
    };
  });
}

describe('the Helm chart', function () {
  this.timeout(120_000);
  let scratch, usual;

  const built = (folder) => objectsIn(kustomize(folder)).filter(({ kind }) => kind !== 'Namespace');
  function expectSame(fromHelm, fromKustomize) {
    const [actual, expected] = [fromHelm, fromKustomize].map(comparable);
    expect(actual.map(idOf)).to.eql(expected.map(idOf));
    for (const [at, object] of actual.entries()) expect(object, idOf(object)).to.eql(expected[at]);
  }
  function copyOfCheckout(name) {
    for (const folder of ['deploy', 'crds'])
      cpSync(join(PROJECT, folder), join(scratch, name, folder), { recursive: true, verbatimSymlinks: true });
    return join(scratch, name, 'deploy');
  }

  before(async () => {
    scratch = mkdtempSync(join(tmpdir(), 'chart-'));
    usual = await template();
  });
  after(() => rmSync(scratch, { recursive: true }));

  it('has the files that `npm run generate` writes', () => {
    for (const [name, text] of Object.entries(chartFiles()))
      expect(readFileSync(join(CHART, name), 'utf8'), name).to.equal(text);
  });

  it('installs by default what the kustomization does', () => expectSame(usual, built(join(PROJECT, 'deploy'))));

  it('installs for one namespace what deploy/single-namespace does, with the monitoring component', async () => {
    const folder = join(copyOfCheckout('monitored'), 'single-namespace');
    appendFileSync(join(folder, 'kustomization.yaml'), 'components: [../components/monitoring]\n');
    const values = { ...OPERATOR_ONLY, scope: 'namespace', monitoring: { enabled: true } };
    expectSame(await template(values, { namespace: 'opensearch' }), built(folder));
  });

  it('follows a change of the kustomize files with nothing generated', async () => {
    const deploy = copyOfCheckout('changed');
    const file = join(deploy, 'operator/kustomization.yaml');
    writeFileSync(file, readFileSync(file, 'utf8').replace('resources:\n', '$&  - extra.yaml\n'));
    writeFileSync(join(deploy, 'operator/extra.yaml'), 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: extra }\n');
    const objects = await template(OPERATOR_ONLY, { chart: join(deploy, 'chart') });
    expect(objects.map(idOf)).to.include('ConfigMap extra');

    rmSync(join(deploy, 'chart/source/crds'));
    expect(await refusal({}, { chart: join(deploy, 'chart') })).to.include('Use the packaged chart');
  });

  it('keeps at an uninstall the definitions, and nothing else', () => {
    const kept = usual.filter(({ metadata }) => metadata.annotations?.[KEEP] === 'keep');
    expect(kept.map(idOf)).to.have.members(built(join(PROJECT, 'deploy/definitions')).map(idOf));
  });

  it("puts the release's name in a label, and in no name", () => {
    expect(LONGEST_RELEASE).to.have.length(53);
    for (const { metadata } of usual) {
      expect(metadata.labels['app.kubernetes.io/instance']).to.equal(LONGEST_RELEASE);
      expect(metadata.name).not.to.include(LONGEST_RELEASE.slice(0, 10));
    }
  });

  it('binds no role to a group that GKE can forbid (P11)', () => {
    const subjects = usual.flatMap(({ subjects = [] }) => subjects.map(({ name }) => name));
    expect(subjects).to.include('opensearch-operator');
    for (const name of ['authenticated', 'unauthenticated', 'anonymous'])
      expect(subjects).not.to.include(`system:${name}`);
  });

  it('passes every setting to the controller, and restarts it for a change', async () => {
    const settings = Config.parse({
      namespaces: ['a'],
      controllers: ['clusters'],
      services: [],
      readNodes: false,
      healthPort: 9000,
      api: { port: 9443 },
    });
    const config = { ...settings, worker: omit(settings.worker, ['image']) };
    const objects = await template({ ...OPERATOR_ONLY, config });
    const { metadata, data } = find(objects, 'ConfigMap');
    writeFileSync(join(scratch, 'config.yaml'), data['config.yaml']);
    expect(loadConfig({ config: join(scratch, 'config.yaml') })).to.eql(settings);

    const pod = find(objects, 'Deployment').spec.template.spec;
    expect(pod.containers[0].ports.map(({ containerPort }) => containerPort)).to.eql([9000, 9443]);
    expect(pod.volumes[0].configMap.name).to.equal(metadata.name).and.not.equal(find(usual, 'ConfigMap').metadata.name);
  });

  it("applies the values for the pods, and keeps users' text as text", async () => {
    const placement = {
      nodeSelector: { pool: 'on' },
      tolerations: [{ operator: 'Exists' }],
      imagePullSecrets: [{ name: 'pull' }],
    };
    const annotations = { note: '{{ .Release.Name }}\n---\nkind: Secret' };
    const controller = {
      ...placement,
      replicas: 0,
      annotations,
      labels: { team: '007', 'app.kubernetes.io/name': 'x' },
      resources: { limits: { memory: '2Gi' } },
    };
    const images = { registry: 'mirror.example/search', worker: 'other.example/worker:2' };
    const values = {
      ...OPERATOR_ONLY,
      controller,
      images,
      labels: { owner: 'no' },
      config: { api: { enabled: false } },
    };
    const objects = await template(values, { namespace: '123' });
    const { metadata, spec } = find(objects, 'Deployment');
    expect(metadata).to.include({ namespace: '123' }).and.nested.include({ 'labels.owner': 'no' });
    expect(spec.replicas).to.equal(0);
    expect(spec.template.metadata.labels).to.include({ team: '007', ...spec.selector.matchLabels });
    expect(spec.template.metadata.annotations).to.eql({
      ...annotations,
      'opensearch-operator.io/worker-image': images.worker,
    });
    expect(spec.template.spec).to.deep.include(placement);
    expect(spec.template.spec.containers[0]).to.deep.include({
      image: 'mirror.example/search/controller:dev',
      resources: { requests: { cpu: '25m', memory: '128Mi' }, limits: { memory: '2Gi' } },
    });
    expect(objects.map(idOf).filter((id) => id.includes('-api'))).to.eql([]);
  });

  it('refuses a wrong value, and names it', async () => {
    const config = { concurency: 4, log: { level: 'loud' }, leaseSeconds: 1, worker: { image: 'worker' } };
    const message = await refusal({ scope: 'everywhere', replicaCount: 3, config });
    for (const word of ['scope', 'replicaCount', 'concurency', 'level', 'leaseSeconds', "'image'"])
      expect(message).to.include(word);
    expect(await refusal({ scope: 'namespace', config: { namespaces: ['a'] } })).to.include('Remove config.namespaces');
    expect(await refusal({ scope: 'namespace', config: { api: { enabled: true } } })).to.include('needs a ClusterRole');
    expect(await refusal({ scope: 'namespace', config: { readNodes: true } })).to.include('Remove config.readNodes');
  });

  it("takes the oldest Kubernetes that the manual promises, also under a provider's version", async () => {
    expect(OLDEST_KUBERNETES).to.equal(`${oldestKubernetes()}.0`);
    const on = (version) => refusal(OPERATOR_ONLY, { flags: [`--kube-version=${version}`] });
    expect(await on(`${OLDEST_KUBERNETES}-gke.1`)).to.equal('accepted');
    expect(await on('1.29.9')).to.include('kubeVersion');
  });
});
