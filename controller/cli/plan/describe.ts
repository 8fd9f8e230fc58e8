/** Formats a preview as text. */
import { compact, differenceWith, isEqual, sumBy, takeWhile } from 'es-toolkit';
import { counted, listed } from '../../../shared/reason.ts';
import { size } from '../../../shared/size.ts';
import { bold, dim, green, plain, red, table, yellow } from '../output.ts';
import type { Change } from './changes.ts';
import type { Outcome } from './dry-run.ts';
import type { FolderPlan } from './folder.ts';
import type { PreviewResult, Step } from './preview.ts';
import type { ResourceResult } from './resources.ts';

const LONGEST_VALUE = 200;
const MOST_ITEMS = 50;

const JOBS: Record<string, string> = {
  adopt: 'check the running cluster, before its objects change their owner',
  preflight: 'check the upgrade path, old indices and removed settings',
  snapshot: 'back up every index before the upgrade',
  join: 'wait until every node has joined',
  settle: 'wait for the nodes, and lift the allocation settings and exclusions',
  settings: 'apply the cluster settings, with no restart',
  security: 'apply the settings of login, the audit log and allowed clusters',
  certificates: 'check that every node has loaded the CAs of the linked clusters',
  repositories: 'register and verify the snapshot repositories',
  seed: 'restore the snapshot that the cluster starts from',
};

const textOf = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value));

function shown(value: unknown, from = 0) {
  const text = (from > 0 ? '…' : '') + textOf(value).slice(from);
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE - 1)}…` : text;
}

/** A long value is cut where it does not differ, and a list shows what enters and leaves it. */
function differenceOf(from: unknown, to: unknown) {
  if (Array.isArray(from) && Array.isArray(to)) {
    const marked = (mark: string, items: unknown[]) => items.map((item) => `${mark}${shown(item)}`);
    const items = [
      ...marked('+', differenceWith(to, from, isEqual)),
      ...marked('-', differenceWith(from, to, isEqual)),
    ];
    if (items.length > 0) return listed(items, MOST_ITEMS);
  }
  const [was, is] = [textOf(from), textOf(to)];
  const same = takeWhile(was.split(''), (unit, position) => unit === is[position]).length;
  const start = same > LONGEST_VALUE / 2 ? same - LONGEST_VALUE / 4 : 0;
  return `${shown(from, start)} → ${shown(to, start)}`;
}

function changeLine({ field, from, to }: Change) {
  if (to === undefined) return red(`  - ${field}`);
  if (from === undefined) return green(`  + ${field}${/^nodePools\[[^\]]*\]$/.test(field) ? '' : `: ${shown(to)}`}`);
  return yellow(from === to ? `  ~ ${field}` : `  ~ ${field}: ${differenceOf(from, to)}`);
}

function detailOf({ action, job, moves, retires, steers, fields, bytes, message }: Step) {
  if (action === 'Run') return JOBS[job ?? ''] ?? '';
  const drained = moves ? `drain ${counted(moves.shards, 'shard')}, ${size(moves.bytes)}` : 'drain';
  const parts = [
    message,
    bytes !== undefined && `to ${size(bytes)}`,
    job === 'drain' && drained,
    retires && 'give up its vote',
    steers && 'steer searches away',
    action === 'Replace' && 'new volume',
    fields?.length && `for ${listed(fields, 4)}`,
  ];
  return parts.filter(Boolean).join('; ');
}

const VERBS: Partial<Record<Step['action'], string>> = { GrowDisk: 'Grow disk', DeletePool: 'Delete pool' };

function stepLines(steps: Step[]) {
  const rows = steps.map((step, position) => {
    const { action, nodes, job, pool } = step;
    const paint = ['Remove', 'Replace', 'Hibernate'].includes(action) ? red : action === 'Restart' ? yellow : green;
    const subject = nodes ? listed(nodes, 3) : (pool ?? (job ? `${job} Job` : ''));
    return [`${position + 1}.`.padStart(5), paint(VERBS[action] ?? action), plain(subject), plain(detailOf(step))];
  });
  return table(rows).flatMap((line, position) => {
    const { outage, unsteered } = steps[position] ?? {};
    return compact([line, outage && red(`        ! ${outage}`), unsteered && yellow(`        ! ${unsteered}`)]);
  });
}

export function summaryOf({ steps, changes, unknown }: PreviewResult) {
  const doubt = unknown.length > 0 ? ', as far as is known' : '';
  if (steps.length === 0) return `${changes.length > 0 ? 'No node is touched' : 'Nothing changes'}${doubt}.`;
  const nodes = (action: Step['action']) =>
    sumBy(steps, (step) => (step.action === action ? (step.nodes?.length ?? 0) : 0));
  const counts = Object.entries({ add: 'Add', restart: 'Restart', replace: 'Replace', remove: 'Remove' } as const)
    .filter(([, action]) => nodes(action) > 0)
    .map(([verb, action]) => `${nodes(action)} to ${verb}`);
  const outages = steps.filter(({ outage }) => outage).length;
  const bytes = sumBy(steps, ({ moves }) => moves?.bytes ?? 0);
  const sentences = [
    counts.length > 0 && `Nodes: ${counts.join(', ')}.`,
    bytes > 0 && `About ${size(bytes)} moves.`,
    outages > 0 && `Unavailable in ${counted(outages, 'step')}.`,
    outages === 0 && `No unavailability${doubt}.`,
  ];
  return compact(sentences).join(' ');
}

const remarksOf = ({ deletes, notes, unknown }: Outcome) => [
  ...compact([deletes && red(`  ! ${deletes}`)]),
  ...notes.map((note) => dim(`Note: ${note}`)),
  ...unknown.map((what) => yellow(`Not known: ${what}`)),
];

const paragraphs = (blocks: string[][]) => blocks.flatMap((block) => (block.length > 0 ? ['', ...block] : [])).slice(1);

const resumedFrom = ({ resumes }: PreviewResult) =>
  resumes &&
  plain(
    `It resumes ${resumes.clusterUUID ? `cluster ${resumes.clusterUUID}` : 'an earlier cluster'}, with its data, from ${counted(resumes.claims, 'kept claim')}.`,
  );

export function describePreview(preview: PreviewResult) {
  const { namespace, name, exists, resumes, changes, steps, refusal } = preview;
  const verdict = refusal
    ? red(`${steps.length > 0 ? 'Then it stops' : 'Refused'} (${refusal.reason}): ${refusal.message}`)
    : bold(summaryOf(preview));
  const title = bold(`OpenSearchCluster ${namespace}/${name}${exists ? '' : resumes ? ' (resumes)' : ' (new)'}`);
  return paragraphs([
    compact([title, resumedFrom(preview), ...changes.map(changeLine)]),
    stepLines(steps),
    [...remarksOf(preview), verdict],
  ]);
}

const ACTIONS = { Create: ' (new)', Update: '', Delete: ' (deleted)', Run: ' (new, runs once)' };

export function describeResource(result: ResourceResult) {
  const { kind, namespace, name, action, changes, outage, refusal } = result;
  return compact([
    bold(`${kind} ${namespace}/${name}${action ? ACTIONS[action] : ''}`),
    ...changes.map(changeLine),
    outage && red(`  ! ${outage}`),
    ...remarksOf(result),
    refusal && red(`Refused (${refusal.reason}): ${refusal.message}`),
  ]);
}

/** Whether there is something to say of a resource even if it does not change. */
export const isNotable = ({ refusal, unknown }: Outcome) => !!refusal || unknown.length > 0;

export function describePlan({ clusters, resources }: FolderPlan) {
  const notable = resources.filter((one) => one.action ?? isNotable(one));
  const rest = resources.length - notable.length;
  return paragraphs([
    ...clusters.map(describePreview),
    ...notable.map(describeResource),
    rest > 0
      ? [
          bold(
            `Nothing changes in ${counted(rest, clusters.length + notable.length > 0 ? 'other resource' : 'resource')}.`,
          ),
        ]
      : [],
    clusters.length + resources.length === 0 ? [bold('Nothing changes.')] : [],
  ]);
}
