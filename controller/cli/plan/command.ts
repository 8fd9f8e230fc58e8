import { Command, Option } from 'commander';
import { isDisruption } from '../../../shared/preview/entries.ts';
import { readManifests, type Sources } from '../manifest-sources.ts';
import { outputOption, print, type Output } from '../output.ts';
import { sessionOf } from '../session.ts';
import { describePlan } from './describe.ts';
import { changesCluster, type FolderPlan, planManifests, type Pruning } from './folder.ts';
import { markdownOf } from './markdown.ts';

const EXIT = { refused: 2, failedOn: 3 };

const stepsOf = ({ clusters }: FolderPlan) => clusters.flatMap(({ steps }) => steps);
const outcomesOf = ({ clusters, resources }: FolderPlan) => [...clusters, ...resources];

const FAIL_ON = {
  change: (plan) => plan.clusters.some(changesCluster) || plan.resources.some(({ action }) => action),
  disruption: (plan) => stepsOf(plan).some(isDisruption) || plan.resources.some(({ disruption }) => disruption),
  outage: (plan) => [...stepsOf(plan), ...plan.resources].some(({ outage }) => outage),
  deletion: (plan) => outcomesOf(plan).some(({ deletes }) => deletes),
  unknown: (plan) => outcomesOf(plan).some(({ unknown }) => unknown.length > 0),
} satisfies Record<string, (plan: FolderPlan) => boolean>;

interface Options extends Sources, Pruning {
  output?: Output['output'] | 'markdown';
  failOn?: (keyof typeof FAIL_ON)[];
}

export const planCommand = new Command('plan')
  .description('show what applying manifests would do, and change nothing')
  .option('-f, --filename <files...>', 'files or folders, or - for standard input')
  .option('-R, --recursive', 'read the folders in those folders too')
  .addOption(
    new Option('-k, --kustomize <folder>', 'a folder with a kustomization').conflicts(['filename', 'recursive']),
  )
  .option('--prune', 'take the clusters and declared objects that the manifests lack to be deleted')
  .addOption(new Option('-l, --selector <labels>', 'prune only those with these labels').implies({ prune: true }))
  .addOption(
    new Option('--fail-on <what...>', `exit with ${EXIT.failedOn} if the plan has it`).choices(Object.keys(FAIL_ON)),
  )
  .addOption(outputOption().choices(['json', 'yaml', 'markdown']))
  .addHelpText(
    'after',
    `\nExit codes: 0 it would run to its end, 1 error, ${EXIT.refused} refused, ${EXIT.failedOn} --fail-on.`,
  )
  .action(async ({ output, ...options }: Options, command: Command) => {
    const manifests = await readManifests(options);
    const plan = await planManifests(await sessionOf(command), manifests, options);
    if (output === 'markdown') console.log(markdownOf(plan));
    else print({ output }, plan, describePlan);
    if (outcomesOf(plan).some(({ refusal }) => refusal)) process.exitCode = EXIT.refused;
    else if (options.failOn?.some((what) => FAIL_ON[what](plan))) process.exitCode = EXIT.failedOn;
  });
