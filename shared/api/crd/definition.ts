import { GROUP } from '../../names.ts';
import type { Definition } from '../definition.ts';
import { validations } from '../validation.ts';
import { structuralSchema } from './structural.ts';

/** A GitOps tool takes a resource without `status.observedGeneration` for done, and waits while it has another value. */
function statusSchema(status: Definition['status']) {
  const { properties, ...schema } = structuralSchema(status);
  const observedGeneration = { ...properties?.observedGeneration, default: -1 };
  return { ...schema, properties: { ...properties, observedGeneration }, default: {} };
}

export const customResourceDefinition = ({ kind, description, labels, spec, status, rules, columns }: Definition) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${kind.plural}.${GROUP}`, ...(labels && { labels }) },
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
              status: { description: 'What the operator has observed.', ...statusSchema(status) },
            },
          },
        },
      },
    ],
  },
});
