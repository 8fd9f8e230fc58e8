/** Writes `dist/worker/`, which is all that the worker's image holds. A Job is short, so loading is most of its cost. */
import { readFileSync, writeFileSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { build } from 'esbuild';
import { bundleOf, TYPED_CLIENTS } from '../../shared/bundling.ts';

const FOLDER = 'dist/worker';

const UNUSED = {
  // The proxies and logins that a pod's service account does not need.
  '@kubernetes/client-node': [
    TYPED_CLIENTS,
    /^(hpagent|socks(-proxy-agent)?|openid-client|jsonpath-plus|node:child_process)$/,
  ],
  // The generated methods and bulk helpers, beside the transport; proxies; numbers beyond 2^53.
  '@opensearch-project/opensearch': [/^(\.\.\/api\/OpenSearchApi|\.\/Helpers|\.\/ProxyAgent|json11)$/],
  // Subcommands that are programs of their own.
  commander: [/^node:child_process$/],
  // Transports other than a stream.
  winston: [/^\.\/(file|http)$/],
};

await build({
  ...bundleOf('worker/image/start.ts', `${FOLDER}/start.cjs`),
  define: { 'import.meta.dirname': '__dirname' },
});
await build({
  ...bundleOf('worker/main.ts', `${FOLDER}/code.js`, UNUSED),
  banner: { js: '(function (require) {"use strict";' },
  footer: { js: '})' },
  define: { 'process.env.NODE_ENV': '"production"' },
});

// Every function is compiled, and the flag is then put back: V8 accepts a cache only under the flags that made it.
setFlagsFromString('--no-lazy');
const script = new Script(readFileSync(`${FOLDER}/code.js`, 'utf8'));
setFlagsFromString('--lazy');
writeFileSync(`${FOLDER}/code.cache`, script.createCachedData());
