/** Runs outside the sandbox, because the build of an image reaches npm's registry. */
import { hash } from 'node:crypto';
import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'chai';
import { parse } from 'yaml';
import { kustomize, objectsIn } from '../../deploy/packaging/manifests.ts';
import { definitions } from '../../shared/api/crd/files.ts';
import { freePorts } from '../harness/api-server.ts';
import { template } from '../harness/helm.ts';
import { readBundle } from '../harness/olm.ts';
import { cachedProgram, kubernetesProgram, PROJECT, run } from '../harness/process.ts';
import { CACHE, folderOf, recordOf, startRegistry, VERSIONS, WORK } from './release/registry.ts';

const { first, next } = VERSIONS;
const FOLDER = folderOf(first);
const CHART = `opensearch-job-operator-${first}.tgz`;
const PLUGIN = `kubectl-opensearch-${first}.tar.gz`;
const LICENCE = 'Terms for the test.\n';

const read = (file, folder = FOLDER) => readFileSync(join(folder, file), 'utf8');
const outcome = (promise) => promise.then(() => 'accepted', String);
const inFolder = (folder, ...command) => run('env', [`--chdir=${folder}`, ...command], { timeoutMs: 1_200_000 });
const skopeo = (...args) => run(cachedProgram('skopeo'), ['--insecure-policy', ...args], { timeoutMs: 600_000 });
const cosign = (...args) => inFolder(WORK, 'COSIGN_PASSWORD=secret', cachedProgram('cosign'), ...args);
const digestAt = async (name) =>
  `sha256:${hash('sha256', await skopeo('inspect', '--raw', '--tls-verify=false', `docker://${name}`))}`;
const validate = async (folder) =>
  JSON.parse(await run(join(CACHE, 'programs/validate-bundle'), [join(folder, 'bundle')]));

describe('npm run release', () => {
  let host, registry, base, baseDigest, output, changesBefore;

  const changes = () => run('git', ['-C', PROJECT, 'status', '--porcelain']);
  const pinned = (part, version = first) =>
    `${host}/search/${part}:${version}@${recordOf(version).images[part].digest}`;
  const signed = () => [`--key=${WORK}/cosign.key`];
  /** Verifies with the key alone, so that cosign asks Sigstore for nothing. */
  const verify = (how, ...args) =>
    cosign(how, '--key=cosign.pub', '--insecure-ignore-tlog', '--trusted-root=root.json', ...args);

  function release(version, flags = [], { password = 'secret', folder = folderOf(version) } = {}) {
    const env = [
      `COSIGN_PASSWORD=${password}`,
      'BUILDAH_ISOLATION=chroot',
      `CONTAINERS_STORAGE_CONF=${WORK}/storage.conf`,
    ];
    const usual = [`--registry=${host}/search`, `--base-image=${base}`, `--output=${folder}`, '--allow-dirty'];
    return inFolder(PROJECT, ...env, 'npm', 'run', '--silent', 'release', '--', version, ...usual, ...flags);
  }

  before(async () => {
    rmSync(WORK, { recursive: true, force: true });
    mkdirSync(WORK);
    const storage = `driver = "overlay"\ngraphroot = "${WORK}/buildah"\nrunroot = "${WORK}/buildah-run"`;
    writeFileSync(join(WORK, 'storage.conf'), `[storage]\n${storage}\n`);
    writeFileSync(join(WORK, 'icon.svg'), '<svg xmlns="http://www.w3.org/2000/svg"/>');
    writeFileSync(join(WORK, 'terms.txt'), LICENCE);
    await cosign('generate-key-pair');
    await cosign('trusted-root', 'create', '--out=root.json');

    host = `127.0.0.1:${await freePorts(1)}`;
    registry = await startRegistry(host);
    base = `${host}/node:24-slim`;
    const standIn = `oci:${CACHE}/images:docker.io/library/node:24-slim`;
    await skopeo('copy', '--dest-tls-verify=false', '--dest-compress-level=1', standIn, `docker://${base}`);
    baseDigest = await digestAt(base);
    changesBefore = await changes();
  });
  after(() => registry?.stop());

  it('names what is wrong with its arguments, and writes nothing', async () => {
    for (const [version, flags, message] of [
      ['v1.2.3', [], 'with no "v"'],
      ['1.2.3+build', [], 'no "+"'],
      [first, ['--registry=https://localhost'], 'Give a host'],
      [first, ['--maintainer=somebody'], 'Name <address>'],
      [first, ['--replaces=2.0.0'], 'a version before'],
      [first, [`--base-image=${host}/node:missing`], 'Cannot resolve the base image'],
      [first, [`--base-image=${host}/node@sha256:${'0'.repeat(64)}`], 'buildah build failed'],
      [first, ['--push-only'], 'holds no release'],
    ])
      expect(await outcome(release(version, flags))).to.include(message);
    expect(await outcome(release(first, signed(), { password: 'wrong' }))).to.include('Cannot use the key');
    expect(readdirSync(WORK).filter((name) => /^1\.|unfinished/.test(name))).to.eql([]);
  });

  it('writes a folder, pushes nothing, and leaves the checkout as it was', async () => {
    output = await release(first, [
      ...signed(),
      '--maintainer=Test Person <test@example.com>',
      '--provider=Example',
      '--repository=https://example.com/operator',
      `--icon=${WORK}/icon.svg`,
      `--license=${WORK}/terms.txt`,
      '--download-url=https://example.com/downloads/',
      '--replaces=1.2.2',
    ]);
    expect(readdirSync(FOLDER)).to.have.members([
      ...['controller', 'worker', 'bundle'].map((name) => `${name}.oci.tar`),
      ...['controller', 'worker', 'plugin'].map((name) => `${name}.spdx.json`),
      ...['install.yaml', CHART, 'bundle', PLUGIN, 'opensearch.yaml', 'release.json'],
      ...['SHA256SUMS', 'SHA256SUMS.sigstore.json', 'cosign.pub'],
    ]);
    expect(output).to.include('Nothing was pushed').and.not.include('also needs');
    expect(await registry.repositories()).to.eql(['node']);
    expect(await changes()).to.equal(changesBefore);
    expect(await outcome(release(first))).to.include(`${FOLDER} exists`);
  });

  it('builds on the digest of the base, and records it (P26)', async () => {
    expect(recordOf(first).baseImage).to.eql({ name: base, digest: baseDigest });
    const configOf = async (name) => JSON.parse(await skopeo('inspect', '--config', '--tls-verify=false', name));
    const { diff_ids: layers } = (await configOf(`docker://${base}`)).rootfs;
    for (const part of ['controller', 'worker']) {
      const { config, rootfs } = await configOf(`oci-archive:${FOLDER}/${part}.oci.tar`);
      expect(rootfs.diff_ids.slice(0, layers.length)).to.eql(layers);
      expect(config.Labels).to.include({
        'org.opencontainers.image.base.digest': baseDigest,
        'org.opencontainers.image.version': first,
      });
    }
  });

  it('has checksums of every file, and their signature', async () => {
    const checked = await inFolder(FOLDER, 'sha256sum', '--check', 'SHA256SUMS');
    for (const name of readdirSync(FOLDER).filter((name) => !/^SHA256SUMS|^cosign/.test(name)))
      expect(checked).to.include(name);
    const verifyFile = (file) => verify('verify-blob', `--bundle=${FOLDER}/SHA256SUMS.sigstore.json`, file);
    await verifyFile(join(FOLDER, 'SHA256SUMS'));
    expect(await outcome(verifyFile(join(FOLDER, 'release.json')))).not.to.equal('accepted');
  });

  it('lists in each SBOM the libraries that are bundled, and those of the base', () => {
    const packagesOf = (name) =>
      JSON.parse(read(`${name}.spdx.json`)).packages.map((one) => `${one.name}@${one.versionInfo}`);
    const locked = (name) =>
      `${name}@${JSON.parse(read('package-lock.json', PROJECT)).packages[`node_modules/${name}`].version}`;
    const client = locked('@opensearch-project/opensearch');
    expect(packagesOf('controller'))
      .to.include(locked('hono'))
      .and.not.include(client)
      .and.not.include(locked('mocha'));
    expect(packagesOf('worker')).to.include(client);
    expect(packagesOf('worker').join()).to.include('libc6@');
    expect(packagesOf('plugin')).to.include(locked('commander'));
  });

  it('names both images by digest in the install file, the chart and the bundle', async () => {
    const { csv } = readBundle(join(FOLDER, 'bundle'));
    const deploymentIn = (objects) => objects.find(({ kind }) => kind === 'Deployment');
    for (const { spec } of [
      deploymentIn(objectsIn(read('install.yaml'))),
      deploymentIn(await template({}, { chart: join(FOLDER, CHART) })),
      csv.spec.install.spec.deployments[0],
    ]) {
      expect(spec.template.spec.containers[0].image).to.equal(pinned('controller'));
      expect(Object.values(spec.template.metadata.annotations)).to.include(pinned('worker'));
    }
    expect(csv.spec.relatedImages.map(({ image }) => image)).to.eql([pinned('controller'), pinned('worker')]);
  });

  it('has a chart that both Helm 3 and Helm 4 find faultless', async () => {
    for (const version of ['3', '4'])
      await run(cachedProgram('helm', version), [
        'lint',
        '--strict',
        '--kube-version=1.30.0',
        '--set=monitoring.enabled=true',
        join(FOLDER, CHART),
      ]);
  });

  it("has a bundle that passes operator-framework's validators, with a valid example of each kind", async () => {
    expect(await validate(FOLDER)).to.eql({ errors: [], warnings: [] });
    const { csv } = readBundle(join(FOLDER, 'bundle'));
    const examples = JSON.parse(csv.metadata.annotations['alm-examples']);
    for (const { kind, spec } of definitions) spec.parse(examples.find((example) => example.kind === kind.kind).spec);
    const cluster = csv.spec.customresourcedefinitions.owned.find(({ kind }) => kind === 'OpenSearchCluster');
    expect(cluster.specDescriptors.map(({ path }) => path)).to.include.members([
      'general.version',
      'deletionProtection',
    ]);
    expect(csv.spec.replaces).to.equal('opensearch-job-operator.v1.2.2');
  });

  it("has a plugin that runs as its krew manifest lays it out, and prints this release's manifests", async () => {
    const [{ uri, sha256, bin }] = parse(read('opensearch.yaml')).spec.platforms;
    expect(uri).to.equal(`https://example.com/downloads/${PLUGIN}`);
    expect(read('SHA256SUMS')).to.include(`${sha256}  ${PLUGIN}`);
    const home = join(WORK, 'plugin');
    mkdirSync(home);
    await inFolder(home, 'tar', '--extract', '--strip-components=1', `--file=${join(FOLDER, PLUGIN)}`);
    symlinkSync(join(home, bin), join(home, 'kubectl-opensearch'));
    const path = [home, dirname(kubernetesProgram('kubectl')), process.env.PATH].join(':');
    const plugin = (...args) => inFolder(WORK, `PATH=${path}`, 'kubectl', 'opensearch', ...args);
    expect(await plugin('--version')).to.equal(`${first}\n`);
    expect(await plugin('manifests')).to.equal(read('install.yaml'));
    expect(read('LICENSE', home)).to.equal(LICENCE);
  });

  it("has no path of the checkout in the plugin, whose archive also holds what the operator's removal needs", async () => {
    const home = join(WORK, 'plugin');
    expect(read('dist/plugin/main.mjs', home).includes(`${PROJECT}/node_modules`)).to.equal(false);
    await run('test', ['-x', join(home, 'deploy/release-finalizers')]);
    for (const folder of ['crds', 'deploy/operator', 'deploy/single-namespace', 'deploy/definitions'])
      expect(objectsIn(kustomize(join(home, folder))), folder).not.to.eql([]);
  });

  it('labels the CRDs of the install file with the version, so that older ones cannot replace them', () => {
    const crds = objectsIn(read('install.yaml')).filter(({ kind }) => kind === 'CustomResourceDefinition');
    expect(crds.map(({ metadata }) => metadata.labels['app.kubernetes.io/version'])).to.eql(
      definitions.map(() => first),
    );
  });

  it('pushes no folder that has changed, or that names another registry', async () => {
    const folder = join(WORK, 'changed');
    cpSync(FOLDER, folder, { recursive: true });
    appendFileSync(join(folder, 'install.yaml'), '\n');
    expect(await outcome(release(first, ['--push-only'], { folder }))).to.include('install.yaml has changed');
    rmSync(folder, { recursive: true });
    expect(await outcome(release(first, ['--push-only', `--registry=${host}/other`]))).to.include('name the registry');
    expect(await registry.repositories()).to.eql(['node']);
  });

  it('completes a push that was interrupted, and signs what it has pushed', async () => {
    const archive = `oci-archive:${FOLDER}/controller.oci.tar`;
    await skopeo(
      'copy',
      '--preserve-digests',
      '--dest-tls-verify=false',
      archive,
      `docker://${host}/search/controller:${first}`,
    );
    await release(first, ['--push-only', ...signed()]);
    for (const { name, digest } of Object.values(recordOf(first).images))
      expect(await digestAt(`${name}:${first}`)).to.equal(digest);
    for (const name of ['controller', 'worker', 'bundle', 'charts/opensearch-job-operator'])
      await verify('verify', '--allow-http-registry', `${host}/search/${name}:${first}`);
  });

  it('invents nothing that a catalogue needs, signs nothing without a key, and pushes when asked', async () => {
    output = await release(next, ['--push', `--base-image=${base}@${baseDigest}`]);
    expect(output).to.include('OperatorHub, a release also needs --maintainer, --provider, --repository, --icon.');
    const folder = folderOf(next);
    expect(readBundle(join(folder, 'bundle')).csv.spec).not.to.have.any.keys(
      'maintainers',
      'provider',
      'links',
      'icon',
    );
    expect((await validate(folder)).errors.join('\n')).to.match(/^[^\n]*Provider[^\n]*$/);
    expect(existsSync(join(folder, 'SHA256SUMS.sigstore.json'))).to.equal(false);
    expect(await digestAt(`${host}/search/worker:${next}`)).to.equal(recordOf(next).images.worker.digest);
    expect(await outcome(verify('verify', '--allow-http-registry', `${host}/search/worker:${next}`))).to.include(
      'no signatures',
    );
  });

  it('overwrites no version that the registry has', async () => {
    const taken = `${host}/search/bundle:${next}`;
    await skopeo(
      'copy',
      '--src-tls-verify=false',
      '--dest-tls-verify=false',
      `docker://${host}/search/bundle:${first}`,
      `docker://${taken}`,
    );
    expect(await outcome(release(next, ['--push-only']))).to.include(`already has another ${taken}`);
    expect(await digestAt(taken)).to.equal(recordOf(first).images.bundle.digest);
  });
});
