/** One version's requests, from the first snapshot to the last restore. */
import { stringify } from 'yaml';
import { diagnose } from '../../harness/diagnosis.ts';
import { EVERYTHING } from './checks.ts';
import { drawPlan } from './plan.ts';
import type { Moment } from './progress.ts';
import { requestsOf, type RestoreStep, type SnapshotStep } from './requests.ts';
import { elapsedSeconds, INTERRUPTIONS, MINUTES, ON_RELEASE, type Run, SEED } from './run.ts';
import { hits, kindsOwed, momentsOwed } from './tally.ts';
import { INDICES, STREAM } from './workload.ts';

/** Every seed begins with these: a snapshot that cannot be read (F65), and a node that dies in mid-copy (F62, F63). */
const OPENING: RestoreStep[] = [
  {
    mode: 'replace',
    sources: INDICES,
    merge: true,
    plan: [{ kind: 'blob', moment: 'copy', afterMs: 0, lasting: true }],
  },
  ...(['replace', 'plain'] as const).map((mode): RestoreStep => ({
    mode,
    sources: INDICES,
    merge: true,
    plan: [
      { kind: 'node', moment: 'copy', afterMs: 500 },
      { kind: 'worker', moment: 'copy', afterMs: 3000 },
      { kind: 'worker', moment: 'copy', afterMs: 9000 },
    ],
  })),
];

/** At least two, in their order. */
function drawSome({ random }: Run, names: string[]) {
  const left = random.pick(names);
  const some = names.filter((name) => name !== left && random.chance(0.8));
  return some.length < 2 ? names : some;
}

function drawSnapshot(run: Run): SnapshotStep {
  const scheduled = run.random.chance(0.85);
  const verification = run.random.chance(0.6) ? { indices: drawSome(run, EVERYTHING) } : undefined;
  const reading: Moment[] = verification ? ['verification'] : [];
  const moments: Moment[] = ['copy', ...reading, ...(scheduled ? (['retention'] as const) : [])];
  return { scheduled, verification, plan: drawPlan(run, moments, reading) };
}

function drawRestore(run: Run): RestoreStep {
  const mode = run.random.pick(['plain', 'renamed', 'replace', 'replace'] as const);
  const sources = drawSome(run, ON_RELEASE && mode === 'replace' ? INDICES : EVERYTHING);
  const moments: Moment[] = mode === 'replace' ? ['start', 'copy', 'copy', 'swap', 'swap'] : ['start', 'copy', 'copy'];
  // A data stream is read once more after the live one has been deleted.
  const reading: Moment[] = mode === 'replace' && sources.includes(STREAM) ? ['copy', 'swap'] : ['copy'];
  return { mode, sources, latest: !ON_RELEASE && run.random.chance(0.35), plan: drawPlan(run, moments, reading) };
}

/** At once, because the other version goes on, and kills the controller with its log. */
async function explain({ cluster }: Run, request?: { plural: string; name: string }) {
  const print = async (title: string, read: () => Promise<string>) =>
    console.log(`--- ${title}\n${await read().catch((error) => `(${error.message})`)}`);
  const status = request && (await cluster.get(request.plural, request.name))?.status;
  console.log(`--- the status of ${request?.name}\n${stringify(status, { lineWidth: 0 })}`);
  for (const job of status?.jobs ?? [])
    await print(`job/${job}`, () => cluster.kubectl(['logs', `job/${job}`, '--tail=60', '--pod-running-timeout=1s']));
  for (const path of [
    '/_cat/shards?v&s=index,shard&h=index,shard,prirep,state,docs,node,unassigned.reason,unassigned.details',
    '/_cat/snapshots/backups?v',
    '/_cluster/settings?flat_settings',
    '/_component_template',
  ])
    await print(path, async () => (await cluster.request('GET', path, undefined, { timeoutMs: 5000 })).text);
  await diagnose(cluster);
}

/** Resolves to the number of good snapshots that retention has deleted. */
export async function torture(run: Run) {
  const requests = requestsOf(run);
  const isOwed = () => hits.length < INTERRUPTIONS || kindsOwed(run.version).length + momentsOwed().length > 0;
  try {
    await requests.snapshot({ scheduled: true, plan: [] });
    for (const step of OPENING) await requests.restore(step);
    // Each three requests have one snapshot, so that no seed goes without retention.
    for (let turn = 0, snapshotAt = 0; isOwed() && elapsedSeconds() < MINUTES * 60; turn = (turn + 1) % 3) {
      if (turn === snapshotAt) await requests.snapshot(drawSnapshot(run));
      else await requests.restore(drawRestore(run));
      if (turn === 2) snapshotAt = run.random.below(3);
    }
    await requests.snapshot({ scheduled: true, verification: { indices: EVERYTHING }, plan: [] });
    const sources = ON_RELEASE ? INDICES : EVERYTHING;
    await requests.restore({ mode: 'replace', sources, latest: !ON_RELEASE, plan: [] });
    return requests.pruned();
  } catch (error) {
    run.say(`FAILED with E2E_SEED=${SEED}: ${error.stack}`);
    await explain(run, requests.current());
    throw new Error(`On ${run.version} with E2E_SEED=${SEED}: ${error.message}`, { cause: error });
  }
}
