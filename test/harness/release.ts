/** The released operator, whose images and manifests `test/sandbox/operator load-release` provides. */
import { join } from 'node:path';
import { GROUP } from '../../shared/names.ts';
import { kubectl } from './kubernetes.ts';
import { OPERATOR_NAMESPACE } from './operator.ts';

/** The tag of the release's images. */
export const RELEASED = ':released';

export async function installRelease() {
  if ((await kubectl(['get', 'customresourcedefinitions', '-o', 'name'])).includes(GROUP)) {
    throw new Error('The release needs a sandbox without the operator. Run "npm run test:long -- operator-upgrade".');
  }
  await kubectl(['apply', '-k', join(process.env.OPERATOR_CACHE, 'release/deploy')]);
  await kubectl(['rollout', 'status', 'deployments', '-n', OPERATOR_NAMESPACE, '--timeout=110s']);
}
