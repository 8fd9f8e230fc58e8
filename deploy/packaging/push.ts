import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { OPERATOR } from '../../shared/names.ts';
import { sha256Of, verifyChecksums } from './checksums.ts';
import type { Options } from './options.ts';
import { run } from './programs.ts';
import { chartFile, type Image, RECORD_FILE, ReleaseRecord } from './record.ts';
import { digestOf, findManifest, isLoopback, readManifest } from './registry.ts';
import { signFolder, signPushed } from './signing.ts';

interface Artifact {
  name: string;
  /** Whether a manifest in the registry is that of this artifact. */
  matches: (manifest: string) => boolean;
  push: () => void;
}

const imageIn = (folder: string, { name, tag, digest, archive }: Image): Artifact => ({
  name,
  matches: (manifest) => digestOf(manifest) === digest,
  push() {
    const flags = ['--insecure-policy', '--preserve-digests', `--dest-tls-verify=${!isLoopback(name)}`];
    run('skopeo', ['copy', ...flags, `oci-archive:${archive}`, `docker://${name}:${tag}`], { cwd: folder });
  },
});

function chartIn(folder: string, { registry, version }: ReleaseRecord): Artifact {
  const file = join(folder, chartFile(version));
  return {
    name: `${registry}/charts/${OPERATOR}`,
    matches: (manifest) => manifest.includes(sha256Of(file)),
    push: () => run('helm', ['push', file, `oci://${registry}/charts`, `--plain-http=${isLoopback(registry)}`]),
  };
}

/** Pushes a finished folder. A second run completes a push that was interrupted. */
export function pushRelease({ output: folder, version, registry, key }: Options) {
  verifyChecksums(folder);
  const record = ReleaseRecord.parse(JSON.parse(readFileSync(join(folder, RECORD_FILE), 'utf8')));
  if (record.version !== version || record.registry !== registry)
    throw new Error(`${folder} holds version ${record.version}, whose manifests name the registry ${record.registry}.`);
  if (key) signFolder(folder, key);

  // The images come first, so that nobody can install a bundle or a chart whose images are missing.
  const artifacts = [...Object.values(record.images).map((image) => imageIn(folder, image)), chartIn(folder, record)];
  const missing = artifacts.filter(({ name, matches }) => {
    const manifest = findManifest(`${name}:${version}`);
    if (manifest && !matches(manifest))
      throw new Error(
        `The registry already has another ${name}:${version}, so nothing was pushed. Choose a new version.`,
      );
    return !manifest;
  });
  for (const artifact of artifacts) {
    if (missing.includes(artifact)) artifact.push();
    const manifest = readManifest(`${artifact.name}:${version}`);
    if (!artifact.matches(manifest)) throw new Error(`The registry has changed ${artifact.name}:${version}.`);
    if (key) signPushed(`${artifact.name}@${digestOf(manifest)}`, key);
    console.log(`Pushed ${artifact.name}:${version}${key ? ', with its signature' : ''}.`);
  }
}
