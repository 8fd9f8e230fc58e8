/** The controller's real reconcile, over the release's stored objects in memory. */
import { atRest, disruptions } from '../../fixtures/scenes.ts';
import { conditionOf } from '../../harness/kubernetes.ts';
import { givenOperator, RELEASED_WORKER } from '../fixtures/given.ts';

export const scenes = { 'at-rest': atRest(), ...disruptions() };
export const given = (scene) => givenOperator(scenes[scene], RELEASED_WORKER);
export const atRestNow = () => given('at-rest').reconcile(4);

export const clusterOf = (operator) => operator.all('OpenSearchCluster')[0];
export const condition = (operator, type) => conditionOf(clusterOf(operator), type);

export function edit(operator, change) {
  change(clusterOf(operator).spec);
  clusterOf(operator).metadata.generation++;
}
