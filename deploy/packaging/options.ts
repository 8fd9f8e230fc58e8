import { existsSync } from 'node:fs';
import { extname, resolve } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import semver from 'semver';
import * as z from 'zod';

export const ICON_TYPES: Record<string, string> = { '.png': 'image/png', '.svg': 'image/svg+xml' };

/** What only the project's owner can say. */
export interface Catalogue {
  maintainer?: { name: string; email: string }[];
  provider?: string;
  repository?: string;
  icon?: string;
  license?: string;
  downloadUrl?: string;
  channel: string;
  replaces?: string;
}

export interface Options extends Catalogue {
  version: string;
  registry: string;
  output: string;
  baseImage?: string;
  key?: string;
  push?: boolean;
  pushOnly?: boolean;
  allowDirty?: boolean;
}

const checked = (isValid: (text: string) => boolean, advice: string) => (text: string) => {
  if (!isValid(text)) throw new InvalidArgumentError(advice);
  return text;
};

// The version becomes an image's tag, a label and a part of the name of the ClusterServiceVersion.
const version = checked(
  (text) => semver.valid(text) === text && /^[-.a-z0-9]{0,37}[a-z0-9]$/.test(text),
  'Give a version such as 1.2.3 or 1.2.3-rc.1: at most 38 characters in lower case, with no "v" and no "+".',
);

const registry = checked(
  (text) => /^(localhost|[-a-z0-9]+(\.[-a-z0-9]+)+|[-a-z0-9]+(?=:))(:\d+)?(\/[a-z0-9]+([-._]+[a-z0-9]+)*)*$/.test(text),
  'Give a host and an optional path in lower case, such as registry.example.com/search.',
);

const image = checked(
  (text) => /^[a-z0-9][-\w.:/]*(@sha256:[0-9a-f]{64})?$/.test(text),
  'Give the name of an image, with a tag or a whole sha256 digest.',
);

const url = checked((text) => z.url({ protocol: /^https?$/ }).safeParse(text).success, 'Give an http or https URL.');

const channel = checked((text) => /^[a-z0-9][-.a-z0-9]*$/.test(text), 'Give one name, such as stable.');

/** npm runs a script in the project's folder, and a path is meant from where the user typed it. */
const path = (text: string) => resolve(process.env.INIT_CWD ?? '', text);

const file = (text: string) => checked(existsSync, 'There is no such file.')(path(text));

const icon = (text: string) => checked((name) => extname(name) in ICON_TYPES, 'Give a .png or .svg file.')(file(text));

/** cosign also takes the address of a key in a key management service. */
const key = (text: string) => (/^\w+:\/\//.test(text) ? text : file(text));

function maintainer(text: string, earlier: Catalogue['maintainer'] = []) {
  const [, name, email = ''] = /^(.+?) *<(.+)>$/.exec(text) ?? [];
  if (!name || !z.email().safeParse(email).success) throw new InvalidArgumentError('Write it as "Name <address>".');
  return [...earlier, { name, email }];
}

export function parseOptions(): Options {
  const command = new Command('npm run release --')
    .description('Writes a release into a folder. It changes nothing in the checkout, and pushes only when asked.')
    .argument('<version>', 'such as 1.2.3', version)
    .requiredOption('--registry <host/path>', 'where users will pull the images from', registry)
    .option('--output <folder>', 'a folder that does not exist yet (default: dist/release-VERSION)', path)
    .option('--base-image <image>', "a tag is resolved to its digest (default: the Dockerfiles' base)", image)
    .option('--key <key>', 'sign with this cosign key, whose password is in $COSIGN_PASSWORD', key)
    .option('--push', 'also push the images, the bundle and the chart')
    .option('--push-only', 'push the folder that an earlier run wrote')
    .option('--allow-dirty', 'release changes that are not committed')
    .optionsGroup('For catalogues:')
    .option('--maintainer <"name <address>">', 'may be repeated', maintainer)
    .option('--provider <name>', 'who publishes the operator')
    .option('--repository <url>', "the project's home page", url)
    .option('--icon <file>', 'a PNG or an SVG', icon)
    .option('--license <file>', 'is packed into the chart and the plugin', file)
    .option('--download-url <url>', 'where you will publish the folder, for krew', url)
    .option('--channel <name>', "the bundle's channel", channel, 'stable')
    .option('--replaces <version>', 'the version that this one follows in that channel', version)
    .parse();
  const [given = ''] = command.args;
  const options = command.opts<Omit<Options, 'version' | 'output'> & { output?: string }>();
  if (options.replaces && !semver.lt(options.replaces, given))
    command.error(`error: --replaces must name a version before ${given}.`);
  return { ...options, version: given, output: options.output ?? resolve(`dist/release-${given}`) };
}
