import type * as z from 'zod';
import type { Kind, Resource } from '../kubernetes/api.ts';
import type { Rule } from './validation.ts';

export interface Definition {
  kind: Omit<Kind<Resource>, 'type'>;
  description: string;
  /** The labels of its CRD. */
  labels?: Record<string, string>;
  spec: z.ZodType;
  status: z.ZodType;
  /** Rules over the whole resource, which can see its name. */
  rules: Rule[];
  /** The columns of `kubectl get`, besides the age. A column with a priority is shown only with `-o wide`. */
  columns: { name: string; type: 'string' | 'integer' | 'date'; jsonPath: string; priority?: 1 }[];
}

const ready = (field: string) => `.status.conditions[?(@.type=="Ready")].${field}`;

/** Every kind shows these, so that `kubectl get` hides no obstacle. */
export const READY_COLUMNS: Definition['columns'] = [
  { name: 'Ready', type: 'string', jsonPath: ready('status') },
  { name: 'Reason', type: 'string', jsonPath: ready('reason') },
];
