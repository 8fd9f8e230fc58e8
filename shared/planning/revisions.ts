import { maxBy } from 'es-toolkit';
import { stalled } from '../reason.ts';
import type { Traits } from './model.ts';
import { own, type Round } from './round.ts';
import { storedRevision, type Node, type Pool } from './survey.ts';
import { highestOn, isOlder, type Versions } from './versions.ts';

function causeOf({ desired }: Round, { name, pod, claim, pool }: Node) {
  const problem = (pod ? (claim?.problem ?? pod.problem) : pool.set?.problem)?.message;
  if (pod?.crashLooping && problem) return problem;
  return `${name} did not rejoin within ${Math.round(desired.rejoinMs / 1000)} s.${problem ? ` ${problem}` : ''}`;
}

/** The last good revision, unless a later version has started anywhere: its nodes could not rejoin, or open their volumes. */
const fallbackOf = ({ good }: Pool, { highest }: Versions) =>
  good && !isOlder(good.version, highest) ? good : undefined;

/** Promotes a template on which a node has joined, and fails one on which a node has not. */
function judgeCanaries(round: Round, pool: Pool, versions: Versions) {
  const { desired, record, reasons } = round;
  const template = pool.set?.revision;
  if (!template || template.id === own(record.good, pool.name)) return;
  const canaries = pool.nodes.filter(({ pod }) => !pod || pod.revision.id === template.id);

  if (canaries.some(({ joined }) => joined)) {
    record.good = { ...record.good, [pool.name]: template.id };
    pool.good = template;
    return;
  }
  const failed = canaries.find(({ failing }) => failing);
  if (!failed || !pool.good || record.failed || template.id !== pool.spec?.revision?.id) return;
  const message = causeOf(round, failed);
  if (fallbackOf(pool, versions)) {
    record.failed = { pool: pool.name, revision: template.id, generation: desired.generation, message };
  } else {
    const advice = `It is not rolled back, because OpenSearch ${versions.highest} has started. Mend the spec and keep that version.`;
    reasons.push(stalled('CanaryFailed', `${message} ${advice}`));
  }
}

/** Where a pool stays while the spec's revision is not to be had. */
function standstill(round: Round, pool: Pool, versions: Versions): Traits | undefined {
  const started = pool.nodes.filter(({ pod }) => pod?.startedAt !== undefined);
  const newest = maxBy(started, ({ pod }) => pod?.since ?? -1);
  const known = [fallbackOf(pool, versions), pool.set?.revision, newest && storedRevision(round, newest), pool.good];
  // A template may have been taken back just as its version started, and must then go forward again.
  const opened = highestOn(pool.nodes);
  const kind = known.find(Boolean)?.volume;
  return (
    known.find((traits) => traits && !isOlder(traits.version, opened)) ??
    round.observed.revisions.get(pool.name)?.findLast(({ version, volume }) => version === opened && volume === kind)
  );
}

/** Sets each pool's target. */
export function chooseRevisions(round: Round, pools: Pool[], versions: Versions) {
  const { desired, record, reasons } = round;
  const stillFailed = pools.some(
    (pool) =>
      record.failed?.pool === pool.name &&
      record.failed.generation === desired.generation &&
      record.failed.revision === (pool.spec?.revision?.id ?? record.failed.revision) &&
      record.failed.revision !== pool.good?.id &&
      fallbackOf(pool, versions),
  );
  if (!stillFailed) record.failed = undefined;
  for (const pool of pools) judgeCanaries(round, pool, versions);
  if (record.failed) {
    const { pool, message } = record.failed;
    reasons.unshift(
      stalled('RolledBack', `Pool ${pool} is back on its last good revision; the next edit tries again. ${message}`),
    );
  }

  for (const pool of pools) {
    const held = standstill(round, pool, versions);
    const asked = versions.cleared && !(record.failed && held) ? pool.spec?.revision : undefined;
    const clash = asked && held && asked.volume !== held.volume;
    if (clash) {
      reasons.push(
        stalled(
          'VolumeKindChanged',
          `Pool ${pool.name} cannot change in place from ${held.volume} to ${asked.volume}. Give the pool a new name as well: new nodes then join, and the old ones drain and go.`,
        ),
      );
    }
    pool.target = clash ? held : (asked ?? held);
  }
}
