import type { RestartRequest } from '../../shared/jobs/operations.ts';
import { drainMove, restartMove } from '../../shared/planning/moves.ts';
import { listed } from '../../shared/reason.ts';
import type { Context, Implementation } from '../implementation.ts';
import { makeMoves } from '../moves.ts';

function noteWaiver({ log }: Context, { waived }: RestartRequest) {
  if (waived) log.warn(`The requester has waived ${waived.join(', ')}.`);
}

export const restart: Implementation<'restart'> = async (request, context) => {
  context.log.info(`Preparing to restart ${listed(request.nodes.map(({ name }) => name))}.`);
  noteWaiver(context, request);
  const permit = await makeMoves(context, (situation) => restartMove(request, situation), { sparesSnapshots: true });
  if (permit.outage) context.log.warn(permit.outage);
  context.log.info(`${listed(permit.nodes)} may restart now.`);
  return permit;
};

export const drain: Implementation<'drain'> = async (request, context) => {
  const draining = request.nodes[0]?.name;
  context.log.info(`Emptying ${draining}, so that it can go.`);
  noteWaiver(context, request);
  const permit = await makeMoves(context, (situation) => drainMove(request, situation), {
    draining,
    sparesSnapshots: true,
  });
  if (permit.outage) context.log.warn(permit.outage);
  context.log.info(`${draining} may go now${permit.outage ? '' : ': the cluster has all its shards without it'}.`);
  return permit;
};
