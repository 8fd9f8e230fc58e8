import { installOperator } from '../harness/operator.ts';
import { isSandboxRunning, loadRelease, missingPrerequisite, SANDBOX, sandbox } from '../sandbox/control.ts';
import { mocha, SET_UP_FAILED, skip, type Suite } from './mocha.ts';

export interface Place {
  context?: string;
  /** Replace any running sandbox, and take the new one down afterwards. */
  fresh: boolean;
  /** Bring the operator up to date with the source first. */
  load: boolean;
  /** Install no operator, and load the images of both the release and the source. */
  fromRelease?: boolean;
  /** Install no operator, and load no image. */
  empty?: boolean;
}

const REMEDY = `On Debian or Ubuntu, run: sudo env "PATH=$PATH" npm run test:e2e
To use a Kubernetes cluster of your own, run: npm run test:e2e -- --context NAME`;

async function inContext(suite: Suite, { context, load }: Place) {
  process.env.E2E_CONTEXT = context;
  try {
    if (load) await installOperator();
  } catch (error) {
    console.error(error.message);
    return SET_UP_FAILED;
  }
  return mocha(suite);
}

async function inSandbox(suite: Suite, { fresh, load, fromRelease, empty }: Place) {
  const missing = missingPrerequisite();
  if (missing) {
    const rule = '!'.repeat(100);
    console.error(
      `\n${rule}\nSKIPPED: every test in ${suite.folder}. The sandbox cannot run here.\n${missing}\n${REMEDY}\n${rule}\n`,
    );
    return skip(suite);
  }
  if (fresh && isSandboxRunning()) {
    console.log('Replacing the running sandbox with an empty one.');
    sandbox('down');
  }
  // Ctrl-C then ends only the child, and the sandbox is still taken down.
  process.on('SIGINT', () => {});
  const install = () => empty || (fromRelease ? loadRelease() && sandbox('load') : sandbox('deploy'));
  const ready = isSandboxRunning() ? !load || install() : sandbox('up') && install();
  const tally = ready ? await mocha(suite, { prefix: [SANDBOX, 'exec'] }) : SET_UP_FAILED;
  if (fresh) sandbox('down');
  return tally;
}

export const endToEnd = async (suite: Suite, place: Place) =>
  place.context === undefined ? inSandbox(suite, place) : inContext(suite, place);
