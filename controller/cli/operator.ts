/** The operator itself: who leads, and whether each controller and service works. */
import { Command, Option } from 'commander';
import { maxBy, uniq } from 'es-toolkit';
import { ignoreStatus } from '../../shared/kubernetes/api.ts';
import { leases } from '../../shared/kubernetes/kinds.ts';
import { LEASE, leaderOf, type OperatorStatus, readOperatorStatus } from '../runtime/leader-report.ts';
import { STATUS_CONFIG_MAP } from '../runtime/operator-status.ts';
import { bold, noteLines, type Output, outputOption, plain, print, red, relative, table } from './output.ts';
import { type Session, sessionOf } from './session.ts';

const USUAL_NAMESPACE = 'opensearch-operator';

export interface OperatorOptions {
  operatorNamespace?: string;
}

export const operatorNamespaceOption = () =>
  new Option('--operator-namespace <name>', `where the operator runs (default: ${USUAL_NAMESPACE}, or your namespace)`);

const placesOf = ({ namespace }: Session, { operatorNamespace }: OperatorOptions) =>
  operatorNamespace ? [operatorNamespace] : uniq([namespace, USUAL_NAMESPACE]);

/** An operator that was removed leaves its Lease behind, so the one that was renewed last counts. */
async function findLease({ kubernetes }: Session, namespaces: string[]) {
  const found = await Promise.all(
    namespaces.map((namespace) => kubernetes.get(leases, { namespace, name: LEASE }).catch(ignoreStatus(403))),
  );
  return maxBy(
    found.filter((lease) => lease !== undefined),
    ({ spec }) => Date.parse(spec?.renewTime ?? '') || 0,
  );
}

/** The namespace that was given, or else the one with the Lease, or else the usual one. */
export const findOperatorNamespace = async (session: Session, options: OperatorOptions) =>
  options.operatorNamespace ??
  (await findLease(session, placesOf(session, options)))?.metadata.namespace ??
  USUAL_NAMESPACE;

const isLeading = (leader: OperatorStatus['leader']) => !!leader && !leader.expired;

/** A status is only as new as the last leader. A user who may not read the Lease gets no note. */
export async function leaderNote(session: Session, options: OperatorOptions) {
  const lease = await findLease(session, placesOf(session, options));
  if (!lease || isLeading(leaderOf(lease))) return undefined;
  return `No replica of the operator in namespace ${lease.metadata.namespace} leads, so this status may be out of date.`;
}

function describe({ namespace, leader, parts }: OperatorStatus & { namespace: string }) {
  const facts = [
    ['Leader', leader ? plain(leader.pod) + (leader.expired ? red(', whose Lease has expired') : '') : red('none')],
    ['Version', leader && plain(leader.version ?? 'not reported')],
    ['Leads since', leader?.since && relative(leader.since)],
    ['Lease renewed', leader && relative(leader.renewedAt)],
  ];
  const rows = parts.map(({ name, state, reportedAt, message = '' }) => [
    plain(name),
    (['Waiting', 'Failing'].includes(state) ? red : plain)(state),
    reportedAt ? plain(relative(reportedAt)) : '-',
    plain(message),
  ]);
  const stale = `No replica leads, so these are the last leader's states. Run: kubectl get pods -n ${namespace}`;
  return [
    bold(`Operator in namespace ${namespace}`),
    ...table(facts.flatMap(([label, value]) => (value ? [[`${label}:`, value]] : []))),
    '',
    ...table([['PART', 'STATE', 'LAST REPORT', 'MESSAGE'], ...rows]),
    ...noteLines(isLeading(leader) ? [] : [stale]),
  ];
}

export const operatorCommand = new Command('operator')
  .description("show the operator's leader and version, and each controller and service")
  .addOption(operatorNamespaceOption())
  .addOption(outputOption())
  .action(async (options: Output & OperatorOptions, command: Command) => {
    const session = await sessionOf(command);
    const places = placesOf(session, options);
    const namespace = (await findLease(session, places))?.metadata.namespace;
    const status = namespace && (await readOperatorStatus(session.kubernetes, namespace).catch(ignoreStatus(403)));
    if (!namespace || !status) {
      throw new Error(
        `Found no operator that you may read in namespace ${places.join(' or ')}. If it runs elsewhere, give ` +
          `--operator-namespace. You need "get" on the Lease ${LEASE} and the ConfigMap ${STATUS_CONFIG_MAP} there.`,
      );
    }
    print(options, { namespace, ...status }, describe);
  });
