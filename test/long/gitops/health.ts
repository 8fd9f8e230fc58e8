/** Judges every version of our resources in a namespace as Argo CD and Flux would. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { groupBy, mapValues, uniq } from 'es-toolkit';
import { parse } from 'yaml';
import { definitions } from '../../../shared/api/crd/files.ts';
import { GROUP } from '../../../shared/names.ts';
import type { Cluster } from '../../harness/cluster.ts';
import { watch } from '../../harness/kubernetes.ts';
import { PROJECT, run } from '../../harness/process.ts';
import { eventually } from '../../harness/wait.ts';

const JUDGE = join(process.env.OPERATOR_CACHE, 'programs/gitops-health');

const { data } = parse(readFileSync(join(PROJECT, 'deploy/components/argocd-health/argocd-cm.yaml'), 'utf8'));
const script = parse(data['resource.customizations'])[`${GROUP}/*`]['health.lua'];

export async function recordHealth(cluster: Cluster) {
  const seen = [];
  for (const { kind } of definitions)
    cluster.onDestroy(await watch(cluster.namespace, kind.plural, (one) => seen.push(one)));

  async function judged() {
    const resources = [...seen];
    const verdicts = JSON.parse(await run(JUDGE, [script], { input: resources }));
    return resources.map(({ kind, metadata }, position) => ({
      name: `${kind}/${metadata.name}`,
      ...verdicts[position],
    }));
  }
  /** For each resource, the verdicts of Argo CD and of Flux in order. */
  const stories = async () =>
    mapValues(
      groupBy(await judged(), ({ name }) => name),
      (all) => all.map(({ argo, flux }) => `${argo.status} ${flux}`),
    );

  return {
    stories,
    failures: async () =>
      uniq((await judged()).flatMap(({ argo }) => (argo.status === 'Degraded' ? argo.message : []))).join(' '),
    /** Without a name, waits for every resource. */
    reach: (name: string | undefined, verdict: string, seconds = 60) =>
      eventually(
        `${name ?? 'every resource'} to be ${verdict}`,
        async () => {
          const latest = mapValues(await stories(), (story) => story.at(-1));
          if ((name ? [latest[name]] : Object.values(latest)).every((one) => one === verdict)) return true;
          throw new Error(JSON.stringify(latest));
        },
        { seconds },
      ),
  };
}
