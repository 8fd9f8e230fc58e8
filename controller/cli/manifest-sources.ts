/** Finds the manifests that `-f`, `-R` and `-k` name, as `kubectl apply` does. */
import { execFile } from 'node:child_process';
import { readdir, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { messageOf } from '../../shared/logging.ts';
import { type Manifest, parseManifests, readManifestFile } from './manifest-file.ts';

const limits = { files: 5000, kustomizeBytes: 16 * 1024 * 1024 };

export interface Sources {
  filename?: string[];
  recursive?: boolean;
  kustomize?: string;
}

async function filesIn(source: string, recursive = false) {
  // Reading a path that does not exist gives the error.
  const isFolder = source !== '-' && (await stat(source).catch(() => undefined))?.isDirectory();
  if (!isFolder) return [source];
  const entries = await readdir(source, { recursive, withFileTypes: true });
  const files = entries.filter((entry) => !entry.isDirectory() && /\.(ya?ml|json)$/.test(entry.name));
  if (files.length === 0) throw new Error(`Folder ${source} has no .yaml, .yml or .json file.`);
  return files.map(({ parentPath, name }) => join(parentPath, name)).sort();
}

async function kustomized(folder: string) {
  // An absolute path is neither a flag nor a URL to kubectl.
  const building = promisify(execFile)('kubectl', ['kustomize', resolve(folder)], { maxBuffer: limits.kustomizeBytes });
  try {
    return parseManifests((await building).stdout, `the output of kustomize for ${folder}`).manifests;
  } catch (error) {
    const cause =
      error instanceof RangeError
        ? `its output is over the limit of ${limits.kustomizeBytes} bytes`
        : messageOf(error).replace(/^Command failed: .*\n(error: )?/, '');
    throw new Error(`cannot build ${folder}: ${cause.trim()}`, { cause: error });
  }
}

export async function readManifests({ filename = [], recursive, kustomize }: Sources): Promise<Manifest[]> {
  if (kustomize !== undefined) return kustomized(kustomize);
  if (filename.length === 0) throw new Error('Name the manifests with -f or -k.');
  const files = (await Promise.all(filename.map((source) => filesIn(source, recursive)))).flat();
  if (files.length > limits.files) throw new Error(`${files.length} files are over the limit of ${limits.files}.`);
  const kustomization = files.find((file) => /^kustomization\.ya?ml$/.test(basename(file)));
  if (kustomization) throw new Error(`${kustomization} is a kustomization. Use -k ${dirname(kustomization)}.`);
  const manifests: Manifest[][] = [];
  for (const file of files) manifests.push((await readManifestFile(file)).manifests);
  return manifests.flat();
}
