import { join } from 'node:path';
import { objectsIn } from '../../deploy/packaging/manifests.ts';
import { cachedProgram, PROJECT, run } from './process.ts';

export const CHART = join(PROJECT, 'deploy/chart');

/** Helm allows no more than 53 characters. */
export const LONGEST_RELEASE = 'search-platform-of-the-observability-team-in-region-1';

/** Renders a chart with no Kubernetes at hand, as Argo CD does. */
export async function template(values = {}, { chart = CHART, namespace = 'opensearch-operator', flags = [] } = {}) {
  const args = ['template', LONGEST_RELEASE, chart, `--namespace=${namespace}`, '--values=-', ...flags];
  return objectsIn(await run(cachedProgram('helm'), args, { input: values }));
}
