// eslint-disable-next-line project/folder-order -- npm and the release take the version from this file too.
import manifest from '../package.json' with { type: 'json' };

/** The version of the controller, the worker and the plugin. The bundler writes it into each. */
export const VERSION = manifest.version;
