import { mkdirSync, mkdtempDisposableSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Command } from 'commander';
import { create } from 'tar';
import { counted } from '../../../shared/reason.ts';
import { findOperatorNamespace, operatorNamespaceOption, type OperatorOptions } from '../operator.ts';
import { findCluster, sessionOf } from '../session.ts';
import { gather } from './gather.ts';

export const reportCommand = new Command('report')
  .description("write a support archive of a cluster's objects, Events and logs, with secrets left out")
  .argument('[cluster]', "default: the namespace's only one")
  .option('--file <path>', 'default: <cluster>-report-<time>.tar.gz')
  .addOption(operatorNamespaceOption())
  .action(async (name: string | undefined, options: OperatorOptions & { file?: string }, command: Command) => {
    const session = await sessionOf(command);
    const cluster = await findCluster(session, name);
    const { files, missing } = await gather(session, cluster, await findOperatorNamespace(session, options));
    const root = `${cluster.metadata.name}-report-${new Date().toISOString().replace(/[-:]|\.\d+/g, '')}`;
    const { file = `${root}.tar.gz` } = options;
    using scratch = mkdtempDisposableSync(join(tmpdir(), 'opensearch-report-'));
    for (const [path, text] of files) {
      mkdirSync(dirname(join(scratch.path, root, path)), { recursive: true });
      writeFileSync(join(scratch.path, root, path), text);
    }
    await create({ file, cwd: scratch.path, gzip: true, portable: true, mode: 0o600 }, [root]);
    const gaps = missing.length > 0 ? `; missing.txt says why ${missing.length} could not be read` : '';
    console.log(`Wrote ${file} with ${counted(files.length, 'file')}${gaps}.`);
  });
