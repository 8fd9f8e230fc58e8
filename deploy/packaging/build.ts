/** Writes the folder of a release. */
import { cpSync, existsSync, mkdirSync, mkdtempDisposableSync, renameSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { mapValues } from 'es-toolkit';
import { writeBundle } from './bundle.ts';
import { chartFiles } from './chart-files.ts';
import { writeChecksums } from './checksums.ts';
import { type Build, buildImage, buildProgram, resolveBase, usualBase } from './images.ts';
import { kustomize } from './manifests.ts';
import type { Catalogue, Options } from './options.ts';
import { packPlugin } from './plugin.ts';
import { run } from './programs.ts';
import { PARTS, RECORD_FILE, type ReleaseRecord } from './record.ts';
import { signFolder } from './signing.ts';
import { copySource, describeCheckout, setFields, setImages } from './source.ts';

function step<T>(what: string, work: () => T) {
  console.log(`${what}.`);
  return work();
}

function packChart({ source, folder, version }: Build, { maintainer, repository, license }: Catalogue) {
  const chart = join(source, 'deploy/chart');
  // A forgotten `npm run generate` must not release a schema that refuses a new setting.
  for (const [name, text] of Object.entries(chartFiles())) writeFileSync(join(chart, name), text);
  setFields(join(chart, 'Chart.yaml'), { version, appVersion: version, maintainers: maintainer, home: repository });
  if (license) cpSync(license, join(chart, 'LICENSE'), { dereference: true });
  run('helm', ['package', chart, `--destination=${folder}`]);
}

function writeSbom({ folder, version }: Build, name: string, scanned: string[]) {
  const flags = [`--source-name=${name}`, `--source-version=${version}`, `--output=spdx-json=${name}.spdx.json`];
  // An SBOM is read for its packages. A list of their files would make it several times as large.
  const env = {
    SYFT_CHECK_FOR_APP_UPDATE: 'false',
    SYFT_FILE_METADATA_SELECTION: 'none',
    SYFT_RELATIONSHIPS_PACKAGE_FILE_OWNERSHIP: 'false',
  };
  run('syft', ['scan', ...scanned, ...flags], { cwd: folder, env });
}

function writeFiles(build: Build, options: Options): ReleaseRecord['images'] {
  const { source, folder, version } = build;
  copySource(source, version);
  const programs = {
    controller: step('Building the controller image', () => buildProgram(build, 'controller')),
    worker: step('Building the worker image', () => buildProgram(build, 'worker')),
  };
  setImages(source, programs);
  writeFileSync(join(folder, 'install.yaml'), kustomize(join(source, 'deploy')));
  step('Packing the chart', () => packChart(build, options));
  const bundle = step('Building the bundle', () => {
    const images = mapValues(programs, ({ name, tag, digest }) => `${name}:${tag}@${digest}`);
    writeBundle(join(folder, 'bundle'), { ...options, ...build, images });
    return buildImage(build, 'bundle', [join(folder, 'bundle')]);
  });
  const plugin = step('Packing the plugin', () => packPlugin(build, options));
  step('Writing the SBOMs', () => {
    for (const part of PARTS) writeSbom(build, part, [`oci-archive:${programs[part].archive}`]);
    writeSbom(build, 'plugin', [`file:${plugin}`, '--override-default-catalogers=javascript-package-cataloger']);
  });
  return { ...programs, bundle };
}

export function buildRelease(options: Options) {
  const { version, registry, output, repository, key } = options;
  if (existsSync(output)) throw new Error(`${output} exists. Delete it, or push what it holds with --push-only.`);
  const checkout = describeCheckout();
  if (checkout.dirty && !options.allowDirty)
    throw new Error('The checkout has changes that are not committed. Commit them, or give --allow-dirty.');
  const origin = { version, registry, ...checkout, baseImage: resolveBase(options.baseImage ?? usualBase()) };
  console.log(`The base image is ${origin.baseImage.name}@${origin.baseImage.digest}.`);

  // The folder gets its name last, so that a run that fails leaves nothing that looks like a release.
  mkdirSync(dirname(output), { recursive: true });
  using unfinished = mkdtempDisposableSync(join(dirname(output), '.unfinished-release-'));
  using source = mkdtempDisposableSync(join(tmpdir(), 'release-source-'));
  const folder = join(unfinished.path, 'release');
  mkdirSync(folder);
  const record: ReleaseRecord = {
    ...origin,
    images: writeFiles({ ...origin, repository, source: source.path, folder }, options),
  };
  writeFileSync(join(folder, RECORD_FILE), `${JSON.stringify(record, null, 2)}\n`);
  writeChecksums(folder);
  if (key) signFolder(folder, key);
  renameSync(folder, output);
  console.log(`Wrote ${output}.`);
}
