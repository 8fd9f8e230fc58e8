import { attempt } from 'es-toolkit';
import * as z from 'zod';
import { operations, type OperationName } from '../../shared/jobs/operations.ts';
import { keys, NOTHING_TO_UNDO, request, undo, type Contract } from '../../shared/jobs/protocol.ts';
import { Failed, type Context } from '../implementation.ts';
import { implementations } from '../operations/index.ts';
import type { Data } from './channel.ts';

function validate<T>(what: string, schema: z.ZodType<T>, value: unknown) {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const issues = parsed.error.issues.map(({ path, message }) => `${path.join('.') || 'as a whole'}: ${message}`);
  throw new Failed(`The ${what} is not valid: ${issues.slice(0, 5).join('; ')}`);
}

function parseKey<T>(data: Data, key: string, schema: z.ZodType<T>) {
  const [error, value] = attempt(() => JSON.parse(data[key] ?? '') as unknown);
  if (error) throw new Failed(`The key "${key}" of the ConfigMap is missing or is not JSON.`);
  return validate(key, schema, value);
}

export const undoIn = (data: Data) => (keys.undo in data ? parseKey(data, keys.undo, undo) : NOTHING_TO_UNDO);

const knownRequest = request.extend({ operation: z.enum(Object.keys(operations) as OperationName[]) });

/** The request, and its operation with both ends held to the contract. */
export function parseRequest(data: Data) {
  const { operation, input, ...target } = parseKey(data, keys.request, knownRequest);
  const contract: Contract = operations[operation];
  const valid = validate(`input of ${operation}`, contract.request, input);
  undoIn(data);
  const implementation = implementations[operation] as (input: unknown, context: Context) => Promise<unknown>;
  const perform = async (context: Context) =>
    validate(`output of ${operation}`, contract.result, await implementation(valid, context));
  return { ...target, operation, perform };
}
