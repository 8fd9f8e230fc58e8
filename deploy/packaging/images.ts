import { mkdtempDisposableSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../../shared/logging.ts';
import { PROJECT, run } from './programs.ts';
import type { Image, Part, ReleaseRecord } from './record.ts';
import { digestOf, isLoopback, readManifest } from './registry.ts';

/** Where one release is being built, and from what. */
export interface Build extends Omit<ReleaseRecord, 'images'> {
  source: string;
  folder: string;
  repository?: string;
}

const withoutTag = (name: string) => name.replace(/:[^/:]+$/, '');

/** buildah does not assume Docker Hub for a name without a host. */
function fullName(name: string) {
  if (/^([^/]*[.:][^/]*|localhost)\//.test(name)) return name;
  return `docker.io/${name.includes('/') ? '' : 'library/'}${name}`;
}

export const usualBase = () =>
  /^ARG NODE_IMAGE=(.*)$/m.exec(readFileSync(join(PROJECT, 'Dockerfile.controller'), 'utf8'))?.[1] ?? '';

/** A tag can move at any time, so it is resolved once, and both images are built on that digest. */
export function resolveBase(reference: string): Build['baseImage'] {
  const [given = '', digest] = reference.split('@');
  const name = fullName(given);
  try {
    return { name, digest: digest ?? digestOf(readManifest(name)) };
  } catch (cause) {
    throw new Error(`Cannot resolve the base image ${name}. Name another with --base-image. ${messageOf(cause)}`, {
      cause,
    });
  }
}

/** Builds an image, and writes it as an OCI archive. A push keeps the digest that the archive has. */
export function buildImage({ registry, version, folder, committedAt }: Build, part: string, args: string[]): Image {
  const image = { name: `${registry}/${part}`, tag: version, archive: `${part}.oci.tar` };
  const tagged = `${image.name}:${version}`;
  run('buildah', [
    'build',
    '--format=oci',
    `--timestamp=${Date.parse(committedAt) / 1000}`,
    `--tag=${tagged}`,
    ...args,
  ]);
  run('buildah', ['push', '--quiet', tagged, `oci-archive:${image.archive}:${tagged}`], { cwd: folder });
  return {
    ...image,
    digest: digestOf(run('skopeo', ['inspect', '--raw', `oci-archive:${image.archive}`], { cwd: folder })),
  };
}

/** npm in the build gets this machine's registry and certificates, as mounts that leave nothing in the image. */
function npmMounts(scratch: string) {
  const certificates = process.env.NODE_EXTRA_CA_CERTS;
  const npmrc = join(scratch, 'npmrc');
  const registry = run('npm', ['config', 'get', 'registry']).trim();
  writeFileSync(npmrc, `registry=${registry}\n${certificates ? 'cafile=/run/registry-ca.pem\n' : ''}`);
  return [
    `--volume=${npmrc}:/root/.npmrc:ro`,
    ...(certificates ? [`--volume=${certificates}:/run/registry-ca.pem:ro`] : []),
  ];
}

export function buildProgram(build: Build, part: Part) {
  const { baseImage, source } = build;
  using scratch = mkdtempDisposableSync(join(tmpdir(), 'release-npm-'));
  const labels = {
    version: build.version,
    revision: build.commit,
    source: build.repository,
    'base.name': baseImage.name,
    'base.digest': baseImage.digest,
  };
  return buildImage(build, part, [
    '--layers',
    `--file=${join(source, `Dockerfile.${part}`)}`,
    `--build-arg=NODE_IMAGE=${withoutTag(baseImage.name)}@${baseImage.digest}`,
    `--tls-verify=${!isLoopback(baseImage.name)}`,
    ...Object.entries(labels).flatMap(([key, value]) =>
      value ? `--label=org.opencontainers.image.${key}=${value}` : [],
    ),
    ...npmMounts(scratch.path),
    source,
  ]);
}
