/** Collects the files of a support archive. A value that `redact` hides in one file is removed from all of them. */
import { limitAsync, omit } from 'es-toolkit';
import { stringify } from 'yaml';
import type { Kind, Resource, Stored } from '../../../shared/kubernetes/api.ts';
import * as kinds from '../../../shared/kubernetes/kinds.ts';
import { messageOf } from '../../../shared/logging.ts';
import { labels } from '../../../shared/names.ts';
import { subReconcilers } from '../../reconcile/sub-reconcilers.ts';
import { tailOf } from '../../runtime/log-tail.ts';
import { STATUS_CONFIG_MAP } from '../../runtime/operator-status.ts';
import { statusesOf } from '../../workloads/read/pod-problems.ts';
import { noneIfCrdMissing, readHistory } from '../history.ts';
import { logOf } from '../logs.ts';
import { createScrubber, redactText } from '../redact.ts';
import { type ClusterResource, listReferring, ownedBy, type Session } from '../session.ts';

const LOG_LIMITS = { lines: 2000, characters: 2 * 1024 * 1024 };
const LOGS_AT_ONCE = 8;

const OWNED: Kind<Resource>[] = [
  kinds.statefulSets,
  kinds.claims,
  kinds.jobs,
  kinds.configMaps,
  kinds.services,
  kinds.budgets,
  kinds.deployments,
  kinds.networkPolicies,
];

/** Every container that has run, and also its previous run if it has restarted. */
const runsOf = (pod: Stored<kinds.Pod>) =>
  statusesOf(pod).flatMap(({ name: container, state, restartCount }) => [
    ...(state?.waiting ? [] : [{ pod, container, previous: false }]),
    ...(restartCount > 0 ? [{ pod, container, previous: true }] : []),
  ]);

/** Lists only the names of the cluster's Secrets, because even their annotations may quote their data. */
async function secretNames({ kubernetes }: Session, { metadata: { name, namespace } }: ClusterResource) {
  const scope = { namespace, labelSelector: `${labels.cluster}=${name}`, metadataOnly: true };
  return (await kubernetes.listWithVersion(kinds.secrets, scope)).items.map(({ metadata }) => metadata.name);
}

export async function gather(session: Session, cluster: ClusterResource, operatorNamespace: string) {
  const { kubernetes } = session;
  const { name, namespace } = cluster.metadata;
  const files = new Map<string, string>();
  const { redact, scrub } = createScrubber();
  const missing: string[] = [];

  async function add<T>(file: string, read: () => Promise<T>) {
    try {
      const content = await read();
      const yaml = () => stringify(redact(content), { lineWidth: 0, aliasDuplicateObjects: false });
      files.set(file, typeof content === 'string' ? redactText(content) : yaml());
      return content;
    } catch (error) {
      missing.push(`${file}: ${messageOf(error)}`);
      return undefined;
    }
  }
  const addLog = limitAsync(
    ({ pod, ...run }: ReturnType<typeof runsOf>[number]) =>
      add(`logs/${pod.metadata.name}.${run.container}${run.previous ? '.previous' : ''}.log`, () =>
        tailOf(logOf(session, pod, run), LOG_LIMITS),
      ),
    LOGS_AT_ONCE,
  );

  const resourceKinds = subReconcilers.flatMap((subReconciler) => subReconciler.kinds);
  const operator = { labelSelector: 'app.kubernetes.io/name=opensearch-operator' };
  const operatorStatus = { name: STATUS_CONFIG_MAP, namespace: operatorNamespace };
  const isAbout = ({ involvedObject }: kinds.Event) =>
    new RegExp(`^(data-)?${name}(-|$)`).test(involvedObject.name ?? '');
  const [ownPods = [], operatorPods = []] = await Promise.all([
    add('pods.yaml', () => ownedBy(session, kinds.pods, cluster)),
    add('operator/pods.yaml', () => kubernetes.list(kinds.pods, operatorNamespace, operator)),
    add('operator/status.yaml', async () => (await kubernetes.get(kinds.configMaps, operatorStatus))?.data ?? {}),
    add('cluster.yaml', () => Promise.resolve(cluster)),
    add('history.yaml', () => readHistory(session, cluster)),
    add('secret-names.yaml', () => secretNames(session, cluster)),
    add('events.yaml', async () =>
      (await kubernetes.list(kinds.events, namespace)).filter(isAbout).map((event) => omit(event, ['metadata'])),
    ),
    ...OWNED.map((kind) => add(`${kind.plural}.yaml`, () => ownedBy(session, kind, cluster))),
    ...resourceKinds.map((kind) =>
      add(`${kind.plural}.yaml`, () => listReferring(session, kind, cluster).catch(noneIfCrdMissing)),
    ),
  ]);
  await Promise.all([...ownPods, ...operatorPods].flatMap(runsOf).map((run) => addLog(run)));
  if (missing.length > 0) files.set('missing.txt', redactText(`${missing.sort().join('\n')}\n`));
  return { files: [...files].map(([file, text]) => [file, scrub(text)] as const), missing };
}
