/** `npm run release`. */
import { kebabCase } from 'es-toolkit';
import { messageOf } from '../../shared/logging.ts';
import { buildRelease } from './build.ts';
import { type Catalogue, type Options, parseOptions } from './options.ts';
import { pushRelease } from './push.ts';
import { publicKeyOf } from './signing.ts';

const NEEDED: Record<string, (keyof Catalogue)[]> = {
  OperatorHub: ['maintainer', 'provider', 'repository', 'icon'],
  "krew's index": ['downloadUrl', 'repository', 'license'],
};

function sayWhatIsMissing(options: Options) {
  for (const [catalogue, needed] of Object.entries(NEEDED)) {
    const flags = needed.filter((name) => !options[name]).map((name) => `--${kebabCase(name)}`);
    if (flags.length > 0) console.log(`To be listed in ${catalogue}, a release also needs ${flags.join(', ')}.`);
  }
}

const options = parseOptions();
try {
  // A wrong password should not cost a build.
  if (options.key) publicKeyOf(options.key);
  if (!options.pushOnly) {
    buildRelease(options);
    sayWhatIsMissing(options);
  }
  if (options.push || options.pushOnly) pushRelease(options);
  else console.log('Nothing was pushed. To push this folder, run the command again with --push-only.');
} catch (error) {
  console.error(`error: ${messageOf(error)}`);
  process.exitCode = 1;
}
