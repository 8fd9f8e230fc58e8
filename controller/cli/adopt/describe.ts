/** What `adopt` prints before it changes anything. */
import { compact, sumBy } from 'es-toolkit';
import { counted, listed } from '../../../shared/reason.ts';
import { parseManifests } from '../manifest-file.ts';
import { printYaml } from '../migrate/print.ts';
import { bold, dim, plain, red } from '../output.ts';
import type { Survey } from './survey.ts';

export const manifestsOf = ({ cluster, objects }: Pick<Survey, 'cluster' | 'objects'>) =>
  printYaml(
    compact([cluster, ...objects.map(({ manifest }) => manifest)]).flatMap(
      (manifest) => parseManifests(JSON.stringify(manifest), manifest.metadata.name).documents,
    ),
  );

function stepsOf({ source, objects, secrets }: Survey, hold: boolean | undefined) {
  const { from, pools, releases } = source;
  const sets = listed(pools.map(({ set }) => set.metadata.name));
  const nodes = counted(
    sumBy(pools, ({ pods }) => pods.length),
    'node',
  );
  const copies = secrets.length > 0 ? `, and Secret ${listed(secrets.map(({ metadata }) => metadata.name))}` : '';
  return compact([
    `Create the manifests${copies}.`,
    'A Job checks the running cluster. Up to here, nothing of it is changed.',
    from === 'Operator' &&
      'The old resources lose their finalizers and what they own, so that deleting them, or their CRDs, deletes nothing.',
    releases.length > 0 &&
      `Helm release ${listed(releases.map(({ name }) => name))} gets a revision without the cluster's objects, so that uninstalling it deletes none of them.`,
    `StatefulSet ${sets} is replaced around its running pods. Up to here, --undo gives the cluster back.`,
    `${hold ? 'Once you run adopt again without --hold, the' : 'The'} operator restarts ${nodes}, one at a time, and rolls the first back if it does not rejoin. Searches cannot be steered away from old nodes, so a few may fail.`,
    objects.length > 0 &&
      `The operator takes over ${counted(objects.length, 'user, role, template or policy', 'users, roles, templates and policies')}.`,
  ]);
}

export function describeSurvey(survey: Survey, hold: boolean | undefined) {
  const { source, notes, obstacles } = survey;
  const whose =
    source.from === 'Helm' ? 'the Helm chart' : (source.resources[0]?.kind.apiVersion ?? 'the opensearch.org operator');
  return [
    bold(`Steps to adopt this cluster of ${whose}:`),
    ...stepsOf(survey, hold).map((step, position) => plain(`  ${position + 1}. ${step}`)),
    ...(notes.length > 0 ? ['', bold('Notes:'), ...notes.map((note) => `  ${dim(note)}`)] : []),
    ...(obstacles.length > 0 ? ['', bold('In the way:'), ...obstacles.map((obstacle) => red(`  - ${obstacle}`))] : []),
  ];
}
