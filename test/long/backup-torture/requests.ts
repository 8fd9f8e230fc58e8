/** One cluster's snapshots and restores, each with what it must leave behind. */
import { expect } from 'chai';
import { snapshotsIn } from '../../harness/backups.ts';
import { eventually } from '../../harness/wait.ts';
import { EVERYTHING, expectCleanedUp, expectRestorable, expectSame, readWhole, removeCopies } from './checks.ts';
import { afterRestore, checksumOf, type Contents, documentsIn } from './contents.ts';
import { follow } from './follow.ts';
import type { Planned } from './interruptions.ts';
import { BRIEFLY } from './progress.ts';
import { ON_RELEASE, REPOSITORY, type Run } from './run.ts';
import { COPY, INDICES, newDocument, remove, repeated, write } from './workload.ts';

export interface SnapshotStep {
  scheduled: boolean;
  verification?: { indices: string[] };
  plan: Planned[];
}

export interface RestoreStep {
  /** A plain restore follows the deletion of its sources. */
  mode: 'plain' | 'renamed' | 'replace';
  sources: string[];
  latest?: boolean;
  merge?: boolean;
  plan: Planned[];
}

interface Taken {
  snapshot: string;
  held: Contents;
  scheduled: boolean;
}

const SPECS = {
  plain: {},
  renamed: { renamePattern: '(.+)', renameReplacement: `${COPY}$1` },
  replace: { replaceExisting: true },
};

function expectFigures(name: string, status, figures: { indices: number; documents?: number }) {
  if (ON_RELEASE) return;
  expect(status, `the status of ${name}`).to.include(figures);
  expect(status.bytes, `the bytes of ${name}`).to.be.above(0);
}

export function requestsOf(run: Run) {
  const { cluster, random, say } = run;
  /** The good snapshots that the repository has, oldest first. */
  let good: Taken[] = [];
  let pruned = 0;
  let number = 0;
  let current: { plural: string; name: string } | undefined;

  function nameNext(kind: string) {
    current = { plural: `opensearch${kind}s`, name: `${kind}-${++number}` };
    return current.name;
  }

  async function checkRetention() {
    const stored = await eventually('the list of snapshots', () => snapshotsIn(cluster, REPOSITORY));
    const isThere = ({ snapshot }: Taken) => stored.some((one) => one.snapshot === snapshot && one.state === 'SUCCESS');
    const mustStay = [
      ...good.filter(({ scheduled }) => !scheduled),
      ...good.filter(({ scheduled }) => scheduled).slice(-2),
    ];
    const lost = mustStay.filter((one) => !isThere(one)).map(({ snapshot }) => snapshot);
    if (lost.length > 0) throw new Error(`The repository has lost ${lost.join(', ')}, which retention must keep.`);
    pruned += good.filter((one) => !isThere(one)).length;
    good = good.filter(isThere);
  }

  async function snapshot({ plan, ...spec }: SnapshotStep) {
    await repeated('the writes', () => write(run));
    const held = await readWhole(run);
    const name = nameNext('snapshot');
    const status = await follow(run, { kind: 'snapshot', name, spec, plan });

    await expectCleanedUp(run);
    expectSame(`${name} has changed the live data`, held, await readWhole(run));
    const indices = Object.values(held.indices);
    // Documents cannot be counted while a shard is away, and the snapshot is then taken without their number.
    const documents = status.excused && status.documents === undefined ? {} : { documents: documentsIn(indices) };
    if (status.phase === 'Complete') expectFigures(name, status, { indices: indices.length, ...documents });
    // A request that fails only in retention has made a good snapshot.
    if (status.phase === 'Complete' || (status.takenAt && (!spec.verification || status.verified)))
      good.push({ snapshot: status.snapshot, held, scheduled: spec.scheduled });
    await checkRetention();
    const last = good.at(-1);
    await expectRestorable(run, held, last.snapshot, last.held);
    say(`  The live data is whole, and ${last.snapshot} matches its checksums.`);
  }

  async function restore({ mode, sources, latest, merge, plan }: RestoreStep) {
    await repeated('the writes', () => write(run, { merge }));
    if (mode === 'plain') await repeated('the deletion', () => remove(run, sources));
    const live = await readWhole(run);
    const source = latest ? good.at(-1) : random.pick(good);
    const name = nameNext('restore');
    const spec = {
      snapshot: latest ? '_latest' : source.snapshot,
      ...(sources.length < EVERYTHING.length && { indices: sources }),
      ...SPECS[mode],
    };

    // An index that is being replaced still takes writes, and a restore that fails must not lose them.
    const written = mode === 'replace' ? sources.find((one) => INDICES.includes(one)) : undefined;
    const [id, document] = [`during-${name}`, newDocument()];
    let isAcknowledged = false;
    const whileCopying = () =>
      cluster.call('PUT', `/${written}/_doc/${id}?timeout=1s`, document, BRIEFLY).then(
        () => (isAcknowledged = true),
        () => {},
      );
    const status = await follow(run, { kind: 'restore', name, spec, plan, whileCopying: written && whileCopying });

    const isComplete = status.phase === 'Complete';
    // What is Complete must be right at once. What has Failed may still be cleaning up.
    if (!isComplete) await expectCleanedUp(run);
    const actual = await readWhole(run);
    if (!isComplete && isAcknowledged) live.indices[written].documents[id] = checksumOf(document);
    else delete actual.indices[written]?.documents[id];

    if (isComplete) {
      if (!ON_RELEASE) expect(status.snapshot, `the snapshot that ${name} chose`).to.equal(source.snapshot);
      const { after, figures } = afterRestore(live, source.held, sources, mode === 'renamed' ? COPY : '');
      expectSame(`${name} is Complete, but the cluster does not match ${source.snapshot}`, after, actual);
      expectFigures(name, status, figures);
      await expectCleanedUp(run);
    } else expectSame(`${name} has Failed, and has changed the live data`, live, actual);
    if (mode === 'renamed') await repeated('the copies to go', () => removeCopies(run));
    say(isComplete ? `  The data matches ${source.snapshot}.` : '  The live data is whole.');
  }

  return { snapshot, restore, current: () => current, pruned: () => pruned };
}
