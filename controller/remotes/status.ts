/** The state of each link, from what the security state and the observer know of it. */
import { partition } from 'es-toolkit';
import type { ClusterStatus } from '../../shared/api/cluster/status.ts';
import type { Observation } from '../../shared/contracts/jobs/membership.ts';
import type { RemoteProbe, RemoteResult } from '../../shared/contracts/jobs/remotes.ts';
import { firstOf, type Reason, stalled, waiting } from '../../shared/reason.ts';
import { conditionInput } from '../status/conditions.ts';
import { isCaller, type Link, UNUSED } from './links.ts';

export const REMOTES_READY = 'RemoteClustersReady';

export interface LinkState extends Link {
  /** Why the two clusters do not trust each other yet, or no longer follow each other's CAs. */
  obstacle?: Reason;
}

export const connecting = (message: string) => waiting('RemoteConnecting', message);

/** A search that is bound to fail would only fill the logs of both clusters. */
export const probesOf = (links: LinkState[]): RemoteProbe[] =>
  links.flatMap(({ name, address, obstacle }) => (address && !obstacle ? { name, address } : []));

const unreachable = (message: string) => stalled('RemoteUnreachable', `${message} The observer's log has the cause.`);

const OUTCOMES: Record<RemoteResult['outcome'], (address: string) => Reason> = {
  answers: (address) => waiting('Connected', `${address} answers searches.`),
  unreachable: (address) =>
    unreachable(
      `The nodes cannot connect to ${address}. It must be running, trust this cluster, and have a transport certificate for that host.`,
    ),
  refuses: (address) => unreachable(`${address} does not accept the subjects of this cluster's nodes.`),
  skipped: (address) => stalled('RemoteUnreachable', `Searches skip ${address}, and skip_unavailable hides the cause.`),
  unknown: (address) => connecting(`Waiting for a search of ${address}.`),
};

function stateOf(link: LinkState, results: RemoteResult[]): Reason {
  const { name, address = '', refusal, obstacle } = link;
  const known = refusal ?? obstacle;
  if (known) return known;
  if (isCaller(link)) return waiting('Trusted', 'The nodes trust its CA and its subjects.');
  return OUTCOMES[results.find((one) => one.name === name && one.address === address)?.outcome ?? 'unknown'](address);
}

const WELL = ['Connected', 'Trusted', UNUSED];

export function remoteStatus(links: LinkState[], observation: Observation | undefined) {
  const results = (observation?.state === 'formed' && observation.remotes) || [];
  const states = links.map((link) => ({ link, ...stateOf(link, results) }));
  const [allowRemoteClusters, remoteClusters] = partition(states, ({ link }) => isCaller(link)).map((ofField) =>
    ofField.length > 0
      ? ofField.map(({ link: { name, address }, reason, message }) => ({ name, state: reason, message, address }))
      : undefined,
  );
  const faults = states.filter(({ reason }) => !WELL.includes(reason));
  const sentences = faults.map(({ link, message }) => `spec.${link.field}[${link.name}]: ${message}`);
  const condition = conditionInput(REMOTES_READY, faults.length === 0, {
    reason: (faults.find((fault) => fault.stalled) ?? faults[0])?.reason ?? 'Connected',
    message: firstOf(sentences, 3).join(' ') || 'Every link that both sides have agreed to is in place.',
  });
  const fields: Pick<ClusterStatus, Link['field']> = { remoteClusters, allowRemoteClusters };
  return { fields, conditions: links.length > 0 ? [condition] : [] };
}
