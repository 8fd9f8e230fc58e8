import { writeFileSync } from 'node:fs';
import { isReported } from './effects.ts';
import { upstreamKinds } from './fields.ts';

export const TABLE_FILE = new URL('../../../docs/upstream-fields.md', import.meta.url);

const INTRODUCTION = `# Fields of opensearch.org/v1

<!-- Generated from test/unit/upstream/fields.txt by \`npm run generate\`. -->

Every spec field of the CRDs of opensearch-project/opensearch-k8s-operator, at commit ef6502ab, is accepted under the same
name. A field that is **implemented** changes what the operator renders, plans or sends to OpenSearch. A field that is
**ignored** changes nothing, and the resource's status names it when it is set; \`kubectl explain\` says why. Tests check
both for each field but \`security.tls.transport.enabled\`, which can be false only while security is off.
[Migration](migration.md) lists the defaults that differ.
`;

const names = (fields) => fields.map(({ steps }) => `\`${steps.at(-1)}\``).join(', ');

function section({ kind, leaves }) {
  const rows = [...Map.groupBy(leaves, ({ parent }) => parent)]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([parent, fields]) => {
      const ignored = fields.filter(isReported);
      return `| \`${parent}\` | ${names(fields.filter((field) => !ignored.includes(field)))} | ${names(ignored)} |`;
    });
  return [`## ${kind}`, '', '| Under | Implemented | Ignored |', '| --- | --- | --- |', ...rows, ''].join('\n');
}

export const table = () => [INTRODUCTION, ...upstreamKinds.map(section)].join('\n');

if (import.meta.main) writeFileSync(TABLE_FILE, table());
