/** Formats a plan as a comment for a pull request. */
import { stripVTControlCharacters } from 'node:util';
import { compact, sortBy } from 'es-toolkit';
import { clusters } from '../../../shared/api/cluster/resource.ts';
import { counted } from '../../../shared/reason.ts';
import { describePreview, describeResource, isNotable, summaryOf } from './describe.ts';
import { changesCluster, type FolderPlan } from './folder.ts';
import type { ResourceResult } from './resources.ts';

/** GitHub refuses a comment of over 65,536 characters. */
const MOST = { characters: 60_000, rows: 50 };

/** kustomize ends a generated name with a digest of the data, against which a reader could test guesses at a password. */
const NAME_SUFFIX = /(?<=\w-)[bcdfghkmt245-9]{10}\b/g;

interface Section {
  title: string;
  effect: string;
  /** What a reviewer must not miss comes first. */
  rank: number;
  lines: string[];
}

/** A name that the API server has refused may hold anything. A code span shows it as text, and mentions nobody. */
const code = (text: string) => `\`${text.slice(0, 400).replace(/[^\w ./-]/g, '?')}\``;

function effectOf({ action, deletes, outage, disruption }: ResourceResult) {
  const warnings = compact([deletes && 'deletes data', disruption && 'stops nodes', outage && 'causes an outage']);
  return `${action ?? 'No known change'}${warnings.length > 0 ? `, which **${warnings.join(' and ')}**` : ''}.`;
}

const sectionsOf = ({ clusters: previews, resources }: FolderPlan): Section[] => [
  ...previews
    .filter((one) => changesCluster(one) || isNotable(one))
    .map((one) => ({
      title: code(`${clusters.kind} ${one.namespace}/${one.name}`),
      effect: one.refusal
        ? `**Refused:** ${code(one.refusal.reason)}`
        : `${summaryOf(one)}${one.deletes ? ' It **deletes data**.' : ''}`,
      rank: one.refusal ? 0 : one.deletes ? 1 : 2,
      lines: describePreview(one).slice(1),
    })),
  ...resources
    .filter((one) => one.action ?? isNotable(one))
    .map((one) => ({
      title: code(`${one.kind} ${one.namespace}/${one.name}`),
      effect: one.refusal ? `**Refused:** ${code(one.refusal.reason)}` : effectOf(one),
      rank: one.refusal ? 0 : (one.deletes ?? one.disruption) ? 1 : 3,
      lines: describeResource(one).slice(1),
    })),
];

/** A diff block is coloured by each line's first character. Its fence is longer than any in the text. */
function block({ title, lines }: Section) {
  const plainLines = lines.map((line) =>
    stripVTControlCharacters(line)
      .replace(/^ {2}([-+])/, '$1')
      .replace(/^ {2}~/, '!'),
  );
  const body = plainLines.join('\n').replace(/^\n/, '').replace(NAME_SUFFIX, '…');
  const longest = (body.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 2);
  const fence = '`'.repeat(longest + 1);
  return `### ${title}\n\n${fence}diff\n${body}\n${fence}`;
}

function headingOf(plan: FolderPlan) {
  const refused = [...plan.clusters, ...plan.resources].filter(({ refusal }) => refusal).length;
  const changed = plan.clusters.filter(changesCluster).length + plan.resources.filter(({ action }) => action).length;
  if (refused > 0) return `${counted(refused, 'resource')} would be refused`;
  const unknown = [...plan.clusters, ...plan.resources].flatMap((one) => one.unknown).length;
  if (unknown === 0) return changed > 0 ? `${counted(changed, 'resource')} would change` : 'nothing changes';
  return `${changed > 0 ? `${counted(changed, 'resource')} would change` : 'no known change'}, and ${counted(unknown, 'thing')} could not be checked`;
}

export function markdownOf(plan: FolderPlan) {
  const sections = sortBy(sectionsOf(plan), ['rank']);
  const rows = sections.slice(0, MOST.rows).map(({ title, effect }) => `| ${title} | ${effect} |`);
  if (sections.length > MOST.rows) rows.push(`| And ${sections.length - MOST.rows} more | |`);
  const table = rows.length > 0 && ['| Resource | Effect |', '| --- | --- |', ...rows].join('\n');
  const parts = compact([`## OpenSearch plan: ${headingOf(plan)}`, table]);
  let [length, leftOut] = [parts.join('\n\n').length, 0];
  for (const text of sections.map(block)) {
    if (length + text.length > MOST.characters) leftOut++;
    else {
      parts.push(text);
      length += text.length + 2;
    }
  }
  if (leftOut > 0)
    parts.push(`The details of ${counted(leftOut, 'more resource')} do not fit. Run the plan without \`-o markdown\`.`);
  return parts.join('\n\n');
}
