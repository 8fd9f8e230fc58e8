/** Runs the standing checks beside the observer's health samples. */
import { setTimeout as sleep } from 'node:timers/promises';
import { differenceWith, isEqual } from 'es-toolkit';
import { DAY_MS, scaled } from '../../shared/checks/check.ts';
import { evaluate, type Standing } from '../../shared/checks/evaluate.ts';
import { withSize } from '../../shared/checks/growth.ts';
import type { Sample } from '../../shared/checks/snapshot.ts';
import type { Handover } from '../../shared/contracts/jobs/checks.ts';
import { digest } from '../../shared/digest.ts';
import { messageOf } from '../../shared/logging.ts';
import { VERSION } from '../../shared/version.ts';
import { createGateway } from '../gateway/transport.ts';
import type { Context } from '../runtime/implementation.ts';
import { paceOf, poolOf, snapshotReader, type Subject } from './snapshot.ts';

const ROUND_MS = 10_000;
const FIRST_SAMPLE_MS = 2000;
const LOGGED_ERRORS = 20;

/** What the next observer is to get, once this one has it. */
type ToSave = Record<'size' | 'mark', boolean>;

export function standingChecks({ cluster, connection, log, signal, ...context }: Context) {
  // A call that times out closes its gateway's connections, which must not be those of the health samples.
  const gateway = createGateway(connection, signal, { mayLogIn: true });
  const logged = new Set<string>();
  function report(error: unknown) {
    const message = `Some checks keep their last result, because a read has failed: ${messageOf(error)}`;
    // An error may quote figures, such as the heap in use, that differ each time.
    const kind = message.replace(/[\d.]+/g, '').slice(0, 200);
    if (signal.aborted || logged.has(kind) || logged.size >= LOGGED_ERRORS) return;
    logged.add(kind);
    log.warn(message);
  }
  const reader = snapshotReader({ gateway, cluster, connection }, report);

  const inherited = context.handover();
  let standing: Standing = { findings: inherited?.findings ?? [] };
  let sizes = inherited?.sizes ?? [];
  const isSuccessor = sizes.length > 0;
  let mark: string | undefined;
  let hasSampled = false;
  let round = { at: 0, running: false };

  /** An observer lives for an hour, so it normally adds one size, from its first sample. */
  function recordSize({ intended, members }: Subject, sample: Sample | undefined) {
    if (!sample) return;
    const dayMs = scaled(intended, DAY_MS);
    const gapMs = dayMs / 24 / (hasSampled ? 1 : 6);
    hasSampled = true;
    if (Math.abs(sample.at - (sizes.at(-1)?.at ?? 0)) < gapMs) return;
    const silent = members.filter((name) => !sample.nodes.has(name)).map((name) => poolOf(cluster, name));
    sizes = withSize(sizes, sample, silent, dayMs);
  }

  async function runRound(subject: Subject, sampling: Promise<void>) {
    await sampling;
    const before = standing.findings;
    const markOf = (basis: string) => digest([VERSION, basis, subject.intended, standing.findings]);
    const snapshot = await reader.read(subject, (basis) => markOf(basis) === inherited?.mark);
    const next = evaluate(standing, { ...snapshot, sizes }, Date.now());
    if (!isEqual(next.findings, before)) {
      // The observer rereads its ConfigMap only every few seconds, and what it has found may be intended by now.
      await context.confirmWanted();
      if (!isEqual(context.intended(), subject.intended)) return;
    }
    standing = next;
    // An earlier mark stays true of its own basis.
    if (snapshot.basis && !Object.values(next.pending ?? {}).some(Boolean)) mark = markOf(snapshot.basis);
    for (const { type, message } of differenceWith(standing.findings, before, isEqual)) log.warn(`${type}: ${message}`);
    for (const { type } of before)
      if (!standing.findings.some((finding) => finding.type === type)) log.info(`The check ${type} passes again.`);
  }

  return {
    /**
     * Starts a round of checks if one is due, and returns what is known so far. It waits only the first time, briefly,
     * so that the first size and mark are saved in the same write as the first observation. A cluster's first observer
     * neither waits nor writes for a mark, because the cluster is still changing. Without `intended`, no check runs.
     */
    async refresh(members: string[]): Promise<{ handover: Handover; toSave: ToSave } | undefined> {
      const intended = context.intended();
      if (!intended) return undefined;
      const subject = { intended, members };
      if (!round.running && Date.now() - round.at >= paceOf(subject)(ROUND_MS)) {
        const isFirst = round.at === 0;
        round = { at: Date.now(), running: true };
        const sampling = reader.sampleNodes(subject).then((samples) => recordSize(subject, samples?.at(-1)));
        const ended = runRound(subject, sampling)
          .catch(report)
          .finally(() => (round.running = false));
        const awaited = isSuccessor ? ended : sampling;
        if (isFirst) await Promise.race([awaited, sleep(FIRST_SAMPLE_MS, undefined, { ref: false })]);
      }
      const toSave = { size: hasSampled, mark: isSuccessor && mark !== undefined };
      return { handover: { findings: standing.findings, sizes, mark }, toSave };
    },
    close: gateway.reconnect,
  };
}
