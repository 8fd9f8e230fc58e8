// Bundles the programs that the arguments name into dist/. It is JavaScript, because npm runs it on any Node.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { argv, execPath } from 'node:process';
import { build } from 'esbuild';

// A process holds its source in memory, so the whitespace is removed.
const COMMON = { bundle: true, platform: 'node', target: 'node24', minifyWhitespace: true, logLevel: 'warning' };

/** Scanners and SBOM tools cannot see into a bundle. They know a library by its package.json, so each gets a short one. */
async function bundle(folder, options) {
  const { metafile } = await build({ ...COMMON, ...options, metafile: true });
  const sources = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
  const libraries = new Set(sources.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  rmSync(`${folder}/libraries`, { recursive: true, force: true });
  for (const library of libraries) {
    const { name, version, license } = JSON.parse(readFileSync(`${library}/package.json`, 'utf8'));
    const home = `${folder}/libraries/${name}@${version}`;
    mkdirSync(home, { recursive: true });
    writeFileSync(`${home}/package.json`, JSON.stringify({ name, version, license }));
  }
}

async function bundleModule(entry, folder, file) {
  const js = "const require = process.getBuiltinModule('module').createRequire(import.meta.url);";
  await bundle(folder, { entryPoints: [entry], outfile: `${folder}/${file}`, format: 'esm', banner: { js } });
  cpSync('controller/workloads/render/scripts', `${folder}/scripts`, { recursive: true });
}

const programs = {
  controller: () => bundleModule('controller/main.ts', 'dist', 'controller.mjs'),
  plugin: () => bundleModule('controller/cli/main.ts', 'dist/plugin', 'main.mjs'),
  async worker() {
    // V8 would accept the old bytecode for new source of the same length.
    rmSync('dist/worker', { recursive: true, force: true });
    const asFunction = { banner: { js: '(function (require) {"use strict";' }, footer: { js: '})' } };
    await bundle('dist/worker', { ...asFunction, entryPoints: ['worker/main.ts'], outfile: 'dist/worker/code.js' });
    cpSync('worker/image/start.cjs', 'dist/worker/start.cjs');
    execFileSync(execPath, ['dist/worker/start.cjs', '--help'], { env: {} });
  },
};

for (const name of argv.slice(2)) await programs[name]();
