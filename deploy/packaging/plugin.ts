import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import project from '../../package.json' with { type: 'json' };
import { sha256Of } from './checksums.ts';
import type { Build } from './images.ts';
import { toYaml } from './manifests.ts';
import type { Catalogue } from './options.ts';
import { run } from './programs.ts';

/** Writes the plugin as one archive that both npm and krew can install, and its krew manifest. Returns the archive's name. */
export function packPlugin({ source, folder, version }: Build, { downloadUrl, repository, license }: Catalogue) {
  const archive = `kubectl-opensearch-${version}.tar.gz`;
  // The checkout's libraries may differ from the lock file, and esbuild would write their paths into the bundle.
  run('npm', ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'], { cwd: source });
  if (license) cpSync(license, join(source, 'LICENSE'), { dereference: true });
  // An archive that was packed without its scripts would lack the bundle, whatever the user's npm config says.
  run('npm', ['pack', '--ignore-scripts=false', '--pack-destination=.'], { cwd: source });
  cpSync(join(source, `${project.name}-${version}.tgz`), join(folder, archive));

  const platform = {
    selector: { matchExpressions: [{ key: 'os', operator: 'In', values: ['darwin', 'linux'] }] },
    uri: downloadUrl ? `${downloadUrl.replace(/\/$/, '')}/${archive}` : archive,
    sha256: sha256Of(join(folder, archive)),
    files: [{ from: 'package/*', to: '.' }],
    bin: project.bin['kubectl-opensearch'],
  };
  const manifest = {
    apiVersion: 'krew.googlecontainertools.github.com/v1alpha2',
    kind: 'Plugin',
    metadata: { name: 'opensearch' },
    spec: {
      version: `v${version}`,
      homepage: repository,
      shortDescription: 'Preview, follow and operate OpenSearch clusters',
      description: `Previews changes to the clusters of ${project.name}, shows their status, and asks for operations.`,
      caveats: `This plugin needs Node ${project.engines.node} on the PATH.`,
      platforms: [platform],
    },
  };
  writeFileSync(join(folder, 'opensearch.yaml'), toYaml(manifest));
  return archive;
}
