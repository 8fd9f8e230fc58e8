/** Decides what a YAML block of the manual is, and hands it to whatever would read it. Rejects if it is wrong. */
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'chai';
import { mergeWith } from 'es-toolkit';
import { parse, parseAllDocuments, stringify } from 'yaml';
import { loadConfig } from '../../../controller/runtime/config.ts';
import { definitions } from '../../../shared/api/crd/files.ts';
import { API_VERSION } from '../../../shared/names.ts';
import { template } from '../../harness/helm.ts';
import { PROJECT } from '../../harness/process.ts';
import { read } from '../../unit/docs/pages.ts';

const scratch = (server) => mkdtempSync(join(dirname(server.kubeconfig), 'block-'));

/** Kubernetes reads YAML 1.1. Lists are added to, so that a fragment's pool stands beside one with a manager. */
const completed = (fragment) =>
  mergeWith(parse(read('deploy/examples/minimal.yaml')), parse(fragment, { version: '1.1' }), (ours, theirs) =>
    Array.isArray(ours) ? [...ours, ...theirs] : undefined,
  );

export async function checkManifest(server, input) {
  const output = await server.kubectl(['create', '--dry-run=server', '--validate=strict', '-o', 'yaml', '-f', '-'], {
    input,
  });
  const stored = parseAllDocuments(output).map((document) => document.toJS());
  for (const { apiVersion, kind, spec } of stored.flatMap((one) => one.items ?? one)) {
    if (apiVersion === API_VERSION) definitions.find((known) => known.kind.kind === kind).spec.parse(spec);
  }
}

function checkConfig(server, text) {
  const config = join(scratch(server), 'config.yaml');
  writeFileSync(config, text);
  loadConfig({ config });
}

/** The block's keys replace those of the file that it names, in a copy of the repository. */
async function checkKustomization(server, path, keys) {
  const copy = scratch(server);
  for (const folder of ['deploy', 'crds']) cpSync(join(PROJECT, folder), join(copy, folder), { recursive: true });
  const file = join(copy, path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, stringify({ ...(existsSync(file) && parse(readFileSync(file, 'utf8'))), ...keys }));
  const built = await server.kubectl(['kustomize', dirname(file)]);
  // kustomize passes over an image that it does not find.
  for (const { newName, newTag } of keys.images ?? []) expect(built).to.contain(`${newName}:${newTag}`);
}

export async function checkBlock(server, text) {
  const [, file = ''] = /^# ([\w/.-]+\.yaml)\b/.exec(text) ?? [];
  if (file.endsWith('/config.yaml')) return checkConfig(server, text);
  if (file === 'values.yaml') return template(parse(text));
  if (file.endsWith('/kustomization.yaml')) return checkKustomization(server, file, parse(text));
  if (/^apiVersion:/m.test(text)) return checkManifest(server, text);
  if (Object.keys(parse(text) ?? {}).join() === 'spec') return checkManifest(server, completed(text));
  throw new Error(
    "Cannot tell what this block is. Write a whole manifest, or a cluster's `spec:`, or name the config.yaml, values.yaml or kustomization.yaml in a first comment.",
  );
}
