import { join } from 'node:path';
import { kubectl, list } from './kubernetes.ts';
import { PROJECT } from './process.ts';

export const OPERATOR_NAMESPACE = 'opensearch-operator';

/** For a named context, whose nodes must be able to pull the images that `deploy/kustomization.yaml` names. */
export async function installOperator() {
  console.log((await kubectl(['apply', '-k', join(PROJECT, 'deploy')])).trim());
  await kubectl(['rollout', 'status', 'deployments', '-n', OPERATOR_NAMESPACE, '--timeout=180s'], {
    timeoutMs: 200_000,
  });
}

export const controllerPods = () => list(OPERATOR_NAMESPACE, 'pods');
