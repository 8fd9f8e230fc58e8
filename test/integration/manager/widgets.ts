/** Two toy kinds, so that the manager is tested apart from the cluster controller. */
import { setTimeout as sleep } from 'node:timers/promises';
import { defineKind } from '../../../shared/kubernetes/kinds.ts';

export const widgets = defineKind('example.test/v1', 'Widget', 'widgets');
export const gadgets = defineKind('example.test/v1', 'Gadget', 'gadgets');

export const definitionOf = ({ kind, plural }) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${plural}.example.test` },
  spec: {
    group: 'example.test',
    scope: 'Namespaced',
    names: { kind, plural },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
});

/** Resolves to the first truthy answer. */
export async function until(check, seconds = 20) {
  for (const deadline = Date.now() + seconds * 1000; Date.now() < deadline; await sleep(50)) {
    const answer = await check();
    if (answer) return answer;
  }
  throw new Error(`Not true within ${seconds} s: ${check}`);
}
