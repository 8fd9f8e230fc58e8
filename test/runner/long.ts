import { endToEnd, type Place } from './end-to-end.ts';
import { mocha, type Tally } from './mocha.ts';

/** These stop the controller, or kill or drain a Kubernetes node, so no other scenario may run beside them. */
const ALONE = ['rollouts', 'recovery', 'backups'].map((name) => `test/long/${name}.test.ts`);

/** With arguments, only the scenarios that they choose, one after another. Without, everything, two things at a time. */
export async function long(args: string[], place: Omit<Place, 'fresh'>): Promise<Tally[]> {
  // For the minor upgrade. No other layer needs a third image.
  process.env.EXTRA_OPENSEARCH = '3.6.0';
  const scenarios = (args: string[], fresh: boolean) =>
    endToEnd({ folder: 'test/long', timeout: '30m', args }, { ...place, fresh });
  if (args.length > 0) return [await scenarios(args, false)];
  const simulation = { folder: 'test/unit/simulation', timeout: '2h', args };
  const first = await Promise.all([
    mocha(simulation, { env: { SIMULATION_HISTORIES: '100000' } }),
    scenarios(ALONE, place.load),
  ]);
  const others = ['--parallel', '--jobs=2', ...ALONE.map((file) => `--ignore=${file}`), 'test/long'];
  return [...first, await scenarios(others, place.load)];
}
