import type * as z from 'zod';
import type { Kind, Resource } from '../kubernetes/api.ts';
import { GROUP } from '../names.ts';
import { type Rule, validations } from './rules.ts';
import { structuralSchema } from './structural.ts';

export interface Definition {
  kind: Omit<Kind<Resource>, 'type'>;
  description: string;
  spec: z.ZodType;
  status: z.ZodType;
  /** Rules over the whole resource, which can see its name. */
  rules: Rule[];
  /** For `kubectl get`, which also shows the age. One with a priority is shown only with `-o wide`. */
  columns: { name: string; type: 'string' | 'integer' | 'date'; jsonPath: string; priority?: 1 }[];
}

export const customResourceDefinition = ({ kind, description, spec, status, rules, columns }: Definition) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${kind.plural}.${GROUP}` },
  spec: {
    group: GROUP,
    scope: 'Namespaced',
    names: { kind: kind.kind, plural: kind.plural, singular: kind.kind.toLowerCase(), categories: ['opensearch'] },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        subresources: { status: {} },
        additionalPrinterColumns: [...columns, { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' }],
        schema: {
          openAPIV3Schema: {
            type: 'object',
            description,
            required: ['spec'],
            ...validations(...rules),
            properties: {
              metadata: { type: 'object' },
              spec: { description: 'What is asked for.', ...structuralSchema(spec) },
              status: { description: 'What the operator has observed.', ...structuralSchema(status) },
            },
          },
        },
      },
    ],
  },
});
