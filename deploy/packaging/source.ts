/** A release is built from a copy of the checkout, into which it writes its version and its images. */
import { cpSync, lstatSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { OPERATOR } from '../../shared/names.ts';
import { PROJECT, run } from './programs.ts';
import { type Image, PARTS, type Part } from './record.ts';

export function describeCheckout(cwd = PROJECT) {
  const [commit = '', seconds] = run('git', ['log', '-1', '--format=%H %ct'], { cwd }).split(' ');
  const committedAt = new Date(Number(seconds) * 1000).toISOString().replace('.000', '');
  // The copy includes untracked files, which the user's git config may hide from the status.
  return { commit, committedAt, dirty: run('git', ['status', '--porcelain', '--untracked-files=all'], { cwd }) !== '' };
}

/** Reads a JSON or YAML file, and writes it back with these fields. */
export function setFields(file: string, fields: object) {
  const changed = { ...(parse(readFileSync(file, 'utf8')) as object), ...fields };
  writeFileSync(file, file.endsWith('.json') ? `${JSON.stringify(changed, null, 2)}\n` : stringify(changed));
}

export function copySource(source: string, version: string) {
  for (const file of run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard']).split('\0')) {
    // The chart's links must lead to the copy's files.
    if (file && lstatSync(join(PROJECT, file), { throwIfNoEntry: false }))
      cpSync(join(PROJECT, file), join(source, file), { recursive: true, verbatimSymlinks: true });
  }
  setFields(join(source, 'package.json'), { version });
  // By this label, the policy crd-protection refuses to replace a CRD with an older one.
  setFields(join(source, 'crds/kustomization.yaml'), { labels: [{ pairs: { 'app.kubernetes.io/version': version } }] });
}

/** The install file, the chart, the bundle and the plugin all take their images from the kustomizations. */
export function setImages(source: string, released: Record<Part, Image>) {
  const images = PARTS.map((part) => {
    const { name, tag, digest } = released[part];
    return { name: `${OPERATOR}/${part}`, newName: name, newTag: tag, digest };
  });
  for (const folder of ['deploy', 'deploy/single-namespace'])
    setFields(join(source, folder, 'kustomization.yaml'), { images });
}
