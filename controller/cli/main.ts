/** `kubectl opensearch`. */
import { Command } from 'commander';
import { messageOf } from '../../shared/logging.ts';
import { VERSION } from '../../shared/version.ts';
import { adoptCommand } from './adopt/command.ts';
import { credentialsCommand } from './credentials.ts';
import { historyCommand } from './history.ts';
import { logsCommand } from './logs.ts';
import { manifestsCommand } from './manifests.ts';
import { migrateCommand } from './migrate/command.ts';
import { operatorCommand } from './operator.ts';
import { pauseCommands } from './pause.ts';
import { planCommand } from './plan/command.ts';
import { reportCommand } from './report/command.ts';
import { requestCommands } from './requests.ts';
import { snapshotsCommand } from './snapshots.ts';
import { statusCommand } from './status.ts';

const program = new Command('kubectl opensearch')
  .description('Preview, follow and operate OpenSearch clusters')
  .version(VERSION, '--version')
  .option('-n, --namespace <name>', "default: the context's")
  .option('--context <name>', "default: the kubeconfig's current one")
  .option('--kubeconfig <file>', 'default: $KUBECONFIG, or ~/.kube/config');

const commands: Command[] = [
  planCommand,
  statusCommand,
  operatorCommand,
  historyCommand,
  logsCommand,
  ...requestCommands,
  snapshotsCommand,
  ...pauseCommands,
  credentialsCommand,
  reportCommand,
  manifestsCommand,
  migrateCommand,
  adoptCommand,
];
for (const command of commands) program.addCommand(command.configureHelp({ showGlobalOptions: true }));

// A reader such as `head` may close the pipe early.
process.stdout.on('error', ({ code }: NodeJS.ErrnoException) => process.exit(code === 'EPIPE' ? 0 : 1));

try {
  await program.parseAsync();
} catch (error) {
  console.error(`error: ${messageOf(error)}`);
  process.exitCode = 1;
}
