/** `kubectl opensearch`. */
import { Command } from 'commander';
import { messageOf } from '../../shared/logging.ts';
import { migrateCommand } from './migrate/command.ts';

const program = new Command('kubectl opensearch').description('Preview, follow and operate OpenSearch clusters');

const commands: Command[] = [migrateCommand];
for (const command of commands) program.addCommand(command);

try {
  await program.parseAsync();
} catch (error) {
  console.error(`error: ${messageOf(error)}`);
  process.exitCode = 1;
}
