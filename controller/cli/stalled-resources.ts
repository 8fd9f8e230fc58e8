/** The declared objects and the requests of one cluster that need a person. The cluster's own status lacks them. */
import { sortBy } from 'es-toolkit';
import { clusters } from '../../shared/api/cluster/resource.ts';
import type { Condition } from '../../shared/api/condition.ts';
import { definitions } from '../../shared/api/crd/files.ts';
import { ignoreStatus, type Resource } from '../../shared/kubernetes/api.ts';
import { listed } from '../../shared/reason.ts';
import { isTrue } from '../status/conditions.ts';
import { noneIfCrdMissing } from './history.ts';
import { plain, red, table } from './output.ts';
import { type ClusterResource, listReferring, type Session } from './session.ts';

const MOST_ROWS = 20;

type WithConditions = Resource & { status?: { conditions?: Condition[] } };

export async function readStalledResources(session: Session, cluster: ClusterResource) {
  const kinds = definitions.map(({ kind }) => kind).filter((kind) => kind !== clusters);
  const lists = await Promise.all(
    kinds.map((kind) =>
      listReferring<WithConditions>(session, kind, cluster).catch(noneIfCrdMissing).catch(ignoreStatus(403)),
    ),
  );
  const stalled = lists
    .flatMap((list) => list ?? [])
    // A request that has failed is Stalled too, but it has ended, and `history` lists it.
    .filter(({ status }) => !isTrue(status?.conditions, 'Failed'))
    .flatMap(({ kind = '', metadata: { name }, status }) =>
      (status?.conditions ?? [])
        .filter(({ type, status }) => type === 'Stalled' && status === 'True')
        .map(({ reason, message }) => ({ kind, name, reason, message })),
    );
  const hidden = kinds.filter((_, position) => !lists[position]).map(({ plural }) => plural);
  return {
    stalled: sortBy(stalled, ['kind', 'name']),
    note: hidden.length > 0 ? `You may not list ${listed(hidden)}, so any that are stalled are not shown.` : undefined,
  };
}

export function describeStalledResources(stalled: Awaited<ReturnType<typeof readStalledResources>>['stalled']) {
  if (stalled.length === 0) return [];
  const rows = stalled
    .slice(0, MOST_ROWS)
    .map(({ kind, name, reason, message }) => [plain(`${kind}/${name}`), red(reason), plain(message)]);
  const more = stalled.length > MOST_ROWS ? [`and ${stalled.length - MOST_ROWS} more, which -o yaml lists`] : [];
  return ['', ...table([['STALLED', 'REASON', 'MESSAGE'], ...rows]), ...more];
}
