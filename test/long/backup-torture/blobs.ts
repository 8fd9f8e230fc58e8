/** Makes blobs of an `fs` repository unreadable, and puts them right again. */
import { chmodSync, existsSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export interface Shard {
  /** Its name in the snapshot. */
  index: string;
  shard: number;
}

/** Each returns its repair. Retention may have deleted the blob by then. */
const DAMAGES = {
  missing(path: string) {
    const aside = path.replace(/\/__([^/]+)$/, '/aside-$1');
    renameSync(path, aside);
    return () => existsSync(aside) && renameSync(aside, path);
  },
  forbidden(path: string) {
    const { mode } = statSync(path);
    chmodSync(path, 0);
    return () => existsSync(path) && chmodSync(path, mode);
  },
  corrupt(path: string) {
    const sound = readFileSync(path);
    const damaged = Buffer.from(sound);
    damaged[damaged.length >> 1] ^= 0xff;
    writeFileSync(path, damaged, { flag: 'r+' });
    return () => existsSync(path) && writeFileSync(path, sound, { flag: 'r+' });
  },
};

export type Damage = keyof typeof DAMAGES;
export const damages = Object.keys(DAMAGES) as Damage[];

/** The whole folder is searched, because OpenSearch may put a hash in front of a shard's path. */
function blobsOf(folder: string, shards: Shard[]) {
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  const generation = Math.max(...files.map((file) => Number(/^index-(\d+)$/.exec(file)?.[1] ?? -1)));
  const { indices } = JSON.parse(readFileSync(join(folder, `index-${generation}`), 'utf8'));
  const marks = shards.map(({ index, shard }) => `/${indices[index].id}/${shard}/__`);
  return files.filter((file) => marks.some((mark) => file.includes(mark))).map((file) => join(folder, file));
}

export function damageBlobs(folder: string, shards: Shard[], damage: Damage) {
  const repairs = blobsOf(folder, shards).map((path) => DAMAGES[damage](path));
  return { count: repairs.length, repair: () => repairs.forEach((repair) => repair()) };
}
