/** Follows a page of the manual as its reader would: saves its files, and runs its commands in one Bash shell. */
import { spawn } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { kubectl } from './kubernetes.ts';
import { PROJECT } from './process.ts';
import { eventually, Hopeless } from './wait.ts';

/** What the page says, and what the test needs in its place. */
export type Substitution = [string | RegExp, string | (() => string)];

interface Block {
  place: string;
  language: string;
  text: string;
}

const BLOCK_SECONDS = 300;
const DONE = '<end of block>\n';

/** A page may change the namespace of the current context, so it gets a context of its own. */
async function ownContext(folder: string, namespace: string) {
  const [{ context }] = JSON.parse(await kubectl(['config', 'view', '--minify', '-o', 'json'])).contexts;
  const contexts = [{ name: 'reader', context: { ...context, namespace } }];
  const file = join(folder, 'kubeconfig');
  writeFileSync(file, JSON.stringify({ apiVersion: 'v1', kind: 'Config', 'current-context': 'reader', contexts }));
  return file + delimiter + process.env.KUBECONFIG;
}

/** It needs the sandbox. The shell starts in a temporary folder that has the repository's manifests. */
export async function startReader(namespace: string, substitutions: Substitution[]) {
  const folder = mkdtempSync(join(tmpdir(), 'reader-'));
  for (const name of ['deploy', 'crds']) cpSync(join(PROJECT, name), join(folder, name), { recursive: true });
  const env = { ...process.env, KUBECONFIG: await ownContext(folder, namespace) };
  // In a process group of its own, so that its background commands can be ended with it.
  const shell = spawn('bash', ['-e'], { cwd: folder, env, detached: true, stdio: ['pipe', 'pipe', 'inherit'] });
  const unused = new Set(substitutions);
  let printed = '';
  shell.stdout.setEncoding('utf8').on('data', (text) => (printed += text));

  function substitute(text: string) {
    for (const substitution of substitutions) {
      const [from, to] = substitution;
      const replacement = () => (unused.delete(substitution), typeof to === 'string' ? to : to());
      text = typeof from === 'string' ? text.replaceAll(from, replacement) : text.replace(from, replacement);
    }
    return text;
  }

  function save({ place, text }: Block) {
    const [, name] = /^(?:#|\/\/) (\S+\.(?:yaml|m?js))\n/.exec(text) ?? [];
    if (!name) throw new Error(`The block at ${place} does not name its file.`);
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), substitute(text));
  }

  async function run({ place, text }: Block) {
    const commands = substitute(text);
    const start = printed.length;
    const story = () => `${commands}--- printed\n${printed.slice(start).replace(DONE, '')}`;
    shell.stdin.write(`{\n${commands}} </dev/null 2>&1\nprintf '${DONE}'\n`);
    const hasEnded = () => {
      if (shell.exitCode !== null) throw new Hopeless(`a command ended with status ${shell.exitCode}`);
      return printed.includes(DONE, start);
    };
    await eventually(`the block at ${place}`, hasEnded, { seconds: BLOCK_SECONDS, everyMs: 100 }).catch((error) => {
      throw new Error(`${error.message}\n${story()}`);
    });
    if (process.env.E2E_TRACE) console.log(`--- ${place}, until ${new Date().toISOString()}\n${story()}`);
  }

  return {
    /** Resolves to what the commands printed. The first command that fails ends the shell. */
    async follow(blocks: Block[]) {
      const start = printed.length;
      for (const block of blocks) {
        if (block.language === 'yaml' || block.language === 'js') save(block);
        else if (block.language === 'sh') await run(block);
        else if (block.language !== 'text') throw new Error(`Cannot tell what to do with the block at ${block.place}.`);
      }
      return printed.slice(start).replaceAll(DONE, '');
    },
    printed: () => printed.replaceAll(DONE, ''),
    /** Those that have matched nothing, as after an edit of the page. */
    unusedSubstitutions: () => [...unused].map(([from]) => String(from)),
    close() {
      try {
        process.kill(-shell.pid);
      } catch (error) {
        if (error.code !== 'ESRCH') throw error;
      }
      rmSync(folder, { recursive: true });
    },
  };
}
