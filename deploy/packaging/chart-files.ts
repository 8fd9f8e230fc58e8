/** The chart's generated files. Its manifests are not among them: its templates read the kustomize folders. */
import { stringify } from 'yaml';
import * as z from 'zod';
import project from '../../package.json' with { type: 'json' };
import type { Schema } from '../../shared/api/crd/structural.ts';
import { ChartValues } from './chart-values.ts';

/** The oldest Kubernetes that has ValidatingAdmissionPolicy. */
export const OLDEST_KUBERNETES = '1.30.0';

const HEADER = '# Generated from deploy/packaging/ by `npm run generate`.\n';

const valuesSchema = () =>
  z.toJSONSchema(ChartValues, {
    target: 'draft-7',
    io: 'input',
    // The controller refuses a key that it does not know, so Helm should too.
    override({ jsonSchema }) {
      if (jsonSchema.properties) jsonSchema.additionalProperties ??= false;
    },
  }) as Schema;

const indented = (lines: string[], by: string) => lines.map((line) => by + line);

/** Lists each field with its default or its type. */
const outline = ({ properties = {} }: Schema): string[] =>
  Object.entries(properties).flatMap(([key, field]) => {
    if (field.default === undefined || JSON.stringify(field.default) === '{}') {
      const inner = outline(field);
      return inner.length > 0 ? [`${key}:`, ...indented(inner, '  ')] : [`${key}: <${field.type ?? 'value'}>`];
    }
    return [`${key}: ${JSON.stringify(field.default)}`];
  });

/** An optional map is left empty, so that the defaults stay in the kustomize folders and in the controller. */
const values = ({ properties = {} }: Schema): string[] =>
  Object.entries(properties).flatMap(([key, field]) => {
    if (!field.description) return [];
    const comment = `# ${field.description}`;
    if (field.default === undefined) return [comment, ...indented(outline(field), '#   '), `${key}: {}`];
    if (field.properties) return [comment, `${key}:`, ...indented(values(field), '  ')];
    return [comment, `${key}: ${JSON.stringify(field.default)}`];
  });

/** By file name in `deploy/chart/`. */
export function chartFiles(): Record<string, string> {
  const schema = valuesSchema();
  const chart = {
    apiVersion: 'v2',
    name: project.name,
    description: project.description,
    type: 'application',
    version: project.version,
    appVersion: project.version,
    // Managed clusters have versions such as 1.30.2-gke.1, which match only a range that names a pre-release.
    kubeVersion: `>=${OLDEST_KUBERNETES}-0`,
  };
  return {
    'Chart.yaml': HEADER + stringify(chart),
    'values.yaml': `${HEADER}${values(schema).join('\n')}\n`,
    'values.schema.json': `${JSON.stringify(schema, null, 2)}\n`,
  };
}
