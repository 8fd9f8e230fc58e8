import manifest from '../package.json' with { type: 'json' };

/** The version of the controller, the worker and the plugin. The bundler writes it into each. */
export const VERSION = manifest.version;
