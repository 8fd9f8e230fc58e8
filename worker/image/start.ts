/** Runs the bundle from its bytecode. Node's own compile cache is tied to one user id and one model of CPU. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';

const filename = join(import.meta.dirname, 'code.js');
const cachedData = readFileSync(join(import.meta.dirname, 'code.cache'));
const script = new Script(readFileSync(filename, 'utf8'), { filename, cachedData });
(script.runInThisContext() as (load: NodeJS.Require) => void)(require);
