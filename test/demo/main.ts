/** `npm start`: from a fresh clone to a secured OpenSearch cluster that answers a search. */
import { join } from 'node:path';
import { program } from 'commander';
import { installOperator } from '../harness/operator.ts';
import { isInsideSandbox, sandbox } from '../sandbox/control.ts';
import { tour } from './tour.ts';

const { context } = program
  .name('npm start --')
  .option('--context <name>', 'use this kube context, not the sandbox; its nodes must be able to pull both images')
  .parse()
  .opts();

try {
  if (context !== undefined) {
    process.env.E2E_CONTEXT = context;
    console.log(`== Installing the operator in the context ${context}`);
    await installOperator();
    await tour(`kubectl --context ${context}`);
  } else if (isInsideSandbox()) {
    await tour('npm run sandbox -- exec kubectl');
    console.log('  npm run sandbox -- down');
  } else {
    console.log(
      '== Starting the sandbox. The first time, this installs Kubernetes and builds images for some minutes.',
    );
    if (!sandbox('up')) process.exit(1);
    console.log('\n== Building the operator, and running kubectl apply -k deploy');
    const succeeded = sandbox('deploy') && sandbox('exec', 'node', join(import.meta.dirname, 'main.ts'));
    process.exit(succeeded ? 0 : 1);
  }
  process.exit(0);
} catch (error) {
  console.error(error.message);
  process.exit(1);
}
