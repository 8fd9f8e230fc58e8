import { join } from 'node:path';
import { get, isPodReady, kubectl, list } from './kubernetes.ts';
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

/** Resolves to `undefined` while no ready replica holds the Lease. */
export async function leaderPod() {
  const { holderIdentity } = (await get(OPERATOR_NAMESPACE, 'leases', 'opensearch-operator')).spec;
  return (await controllerPods()).find((pod) => isPodReady(pod) && holderIdentity?.startsWith(`${pod.metadata.name}_`));
}
