import { attempt } from 'es-toolkit';
import * as z from 'zod';
import { NOTHING_TO_UNDO, undo } from '../../shared/api/cluster/record.ts';
import { type OperationName, operations } from '../../shared/contracts/jobs/operations.ts';
import { type Contract, keys, request } from '../../shared/contracts/jobs/protocol.ts';
import { listed } from '../../shared/reason.ts';
import { type Context, Failed, type Implementations } from './implementation.ts';
import type { Data } from './job-config-map.ts';

function validate<T>(what: string, schema: z.ZodType<T>, value: unknown) {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const issues = parsed.error.issues.map(({ path, message }) => `${path.join('.') || 'as a whole'}: ${message}`);
  throw new Failed(`The ${what} is not valid: ${listed(issues)}`);
}

function parseKey<T>(data: Data, key: string, schema: z.ZodType<T>) {
  const [error, value] = attempt(() => JSON.parse(data[key] ?? '') as unknown);
  if (error) throw new Failed(`The key "${key}" of the ConfigMap is missing or is not JSON.`);
  return validate(key, schema, value);
}

export const undoIn = (data: Data) => (keys.undo in data ? parseKey(data, keys.undo, undo) : NOTHING_TO_UNDO);

const knownRequest = request.extend({ operation: z.enum(Object.keys(operations) as OperationName[]) });

/** Parses the request. The returned `perform` runs the operation, whose input and output must match its contract. */
export function parseRequest(data: Data, implementations: Implementations) {
  const { operation, input, ...target } = parseKey(data, keys.request, knownRequest);
  const contract: Contract = operations[operation];
  const valid = validate(`input of ${operation}`, contract.request, input);
  undoIn(data);
  const implementation = implementations[operation] as (input: unknown, context: Context) => Promise<unknown>;
  const perform = async (context: Context) =>
    validate(`output of ${operation}`, contract.result, await implementation(valid, context));
  return { ...target, operation, perform };
}
