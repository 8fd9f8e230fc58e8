import { readFileSync } from 'node:fs';
import type { Logger } from 'winston';
import { parse } from 'yaml';
import * as z from 'zod';
import type { Kubernetes, Manifest, Resource } from '../../shared/kubernetes/api.ts';
import { defineKind } from '../../shared/kubernetes/kinds.ts';
import { messageOf } from '../../shared/logging.ts';

const API_VERSION = 'admissionregistration.k8s.io/v1';

export const POLICY_KINDS = [
  defineKind(API_VERSION, 'ValidatingAdmissionPolicy', 'validatingadmissionpolicies'),
  defineKind(API_VERSION, 'ValidatingAdmissionPolicyBinding', 'validatingadmissionpolicybindings'),
];

const Policies = z.array(z.looseObject({ kind: z.string(), metadata: z.looseObject({ name: z.string() }) })).min(1);

function readPolicies(file: string) {
  try {
    const { data } = Policies.safeParse(parse(readFileSync(file, 'utf8')));
    if (!data) throw new Error('it must be a list of objects, each with a kind and a name');
    return data.map((object) => {
      const kind = POLICY_KINDS.find(({ kind }) => kind === object.kind);
      if (!kind) throw new Error(`a ${object.kind} is neither an admission policy nor its binding`);
      return { kind, object };
    });
  } catch (cause) {
    throw new Error(`Cannot read the policies in ${file}: ${messageOf(cause)}.`, { cause });
  }
}

/**
 * An OLM bundle may hold no admission policy, so its Deployment runs this in an init container. The controller then
 * cannot start without the policies, and `spec.deletionProtection` is never accepted in vain.
 */
export async function applyPolicies(kubernetes: Kubernetes, file: string, log: Logger) {
  for (const { kind, object } of readPolicies(file)) {
    // The type asks for a namespace, which these kinds do not have.
    await kubernetes.apply(kind, object as Resource as Manifest<Resource>);
    log.info(`Applied the ${kind.kind} ${object.metadata.name}.`);
  }
}
