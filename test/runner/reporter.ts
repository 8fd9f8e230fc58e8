import { writeFileSync } from 'node:fs';
import Mocha from 'mocha';

/** Mocha's usual report, and its counts in the file that the option `tally` names. */
function TallyReporter(runner, options) {
  const reporter = new Mocha.reporters.Spec(runner, options);
  runner.once('end', () => writeFileSync(options.reporterOptions.tally, JSON.stringify(runner.stats)));
  return reporter;
}

export { TallyReporter as 'module.exports' };
