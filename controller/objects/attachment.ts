import { clusters } from '../../shared/cluster/resource.ts';
import { clusterSpec } from '../../shared/cluster/spec.ts';
import { objectKinds } from '../../shared/objects/kinds.ts';
import type { Reason } from '../../shared/reason.ts';
import type { Attachment } from '../cluster/attachment.ts';
import { LANE, orderBatch } from './batch.ts';
import { declaredFor } from './declared.ts';
import { tellObservers } from './mail.ts';
import { hasFinalizer, report } from './report.ts';
import { type Standing, standingsOf } from './standing.ts';

/** These would change the status of everything that is pending with each Job, and tell nobody anything. */
const ROUTINE = ['JobQueued', 'JobRunning', 'JobWithdrawn', 'SecretNotMounted'];

const hindered = (standing: Standing, why: Reason | undefined) =>
  why && standing.due && !ROUTINE.includes(why.reason) ? { ...standing, reason: why } : standing;

/** Users, roles, templates, policies and the like: all that is pending in a cluster goes into one Job. */
export const objectsAttachment: Attachment = {
  name: 'objects',
  kinds: objectKinds.map(({ kind }) => kind),

  async attend(context, cluster, status) {
    const declared = declaredFor(context, cluster);
    const standings = declared.length > 0 ? await standingsOf(context, cluster, status, declared) : [];
    const { errand, problem } = await orderBatch(context, cluster, status, standings);
    return {
      amend: (desired) => (errand ? { ...desired, errands: [...(desired.errands ?? []), errand] } : desired),
      async deliver({ errands, record }) {
        const why = problem ?? errands.get(LANE)?.waiting;
        const probes = standings.flatMap(({ probe }) => probe ?? []);
        await Promise.all([
          tellObservers(context, cluster, record.jobs, probes),
          report(
            context,
            standings.map((standing) => hindered(standing, why)),
          ),
        ]);
        return { busy: !problem && standings.some(({ due }) => due) };
      },
    };
  },

  /** A namespace that is being deleted loses its clusters too, so letting go once they are gone strands none. */
  unattended(context, cluster, { gone, ...why }) {
    const declared = declaredFor(context, cluster);
    const spec = clusterSpec.safeParse(context.cache.get(clusters, cluster)?.spec).data;
    const retained = gone ?? spec?.objectDeletionPolicy === 'Retain';
    const standings = declared.map((one) => {
      const { resource } = one;
      const held = !retained && resource.spec.deletionPolicy === 'Delete' && hasFinalizer(resource);
      return { ...one, held, sync: resource.status?.sync, reason: one.problem ?? why };
    });
    return report(context, standings);
  },
};
