import type { BuildOptions, Plugin } from 'esbuild';

/** For each library, the imports that it loads and that the program never calls. */
type Unused = Record<string, RegExp[]>;

/** Of this library only `KubeConfig` is used, and not the typed clients with their own HTTP stack. */
export const TYPED_CLIENTS = /^(undici|\.\/gen\/index\.js)$/;

const leaveOut = (unused: Unused): Plugin => ({
  name: 'leave-out',
  setup(bundler) {
    for (const [library, filters] of Object.entries(unused)) {
      for (const filter of filters) {
        bundler.onResolve({ filter }, ({ importer }) =>
          importer.includes(`/node_modules/${library}/`) ? { path: 'nothing', namespace: 'unused' } : undefined,
        );
      }
    }
    // A class, since one of them is extended.
    bundler.onLoad({ filter: /./, namespace: 'unused' }, () => ({ contents: 'module.exports = class {};' }));
  },
});

/** What the bundles in the two images have in common. A process holds its source in memory, so that is kept short. */
export const bundleOf = (entry: string, outfile: string, unused: Unused = {}): BuildOptions => ({
  entryPoints: [entry],
  outfile,
  bundle: true,
  platform: 'node',
  target: 'node24',
  minifyWhitespace: true,
  logLevel: 'warning',
  plugins: [leaveOut(unused)],
});
