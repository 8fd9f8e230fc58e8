import { Readable } from 'node:stream';
import { expect } from 'chai';
import { range } from 'es-toolkit';
import { collapseWarning } from '../../../controller/resources/backup/collapses.ts';
import { writeState } from '../../../controller/resources/one-off/report.ts';
import { tailOf } from '../../../controller/runtime/log-tail.ts';
import { operationDefinition } from '../../../shared/api/operation/resource.ts';
import { counted, firstOf, shortened } from '../../../shared/reason.ts';
import { describeMissing } from '../../../shared/safety/diagnosis.ts';
import { toCollapse } from '../../../worker/backup/collapse.ts';

const names = (count: number) => range(count).map((number) => `n${number}`);

describe('what is cut short', () => {
  it('counts the sentences that it leaves out, and marks a text', () => {
    expect([firstOf(['A.', 'B.'], 2), firstOf(['A.', 'B.', 'C.'], 1)]).to.eql([
      ['A.', 'B.'],
      ['A.', 'And 2 more.'],
    ]);
    expect([shortened('abcd', 4), shortened('abcde', 4)]).to.eql(['abcd', 'abc…']);
    expect([0, 1, 2].map((count) => counted(count, 'index', 'indices'))).to.eql(['0 indices', '1 index', '2 indices']);
  });

  it('has the true count of the indices of a collapse, which the worker cuts first', () => {
    const collapse = toCollapse({ full: { snapshot: 'monday', start_time_in_millis: 0 }, indices: names(40) });
    expect(collapseWarning({}, [collapse])).to.include('monday (n0, n1, n2 and 37 more)');
  });

  it('has the true count of the findings', () => {
    const lost = names(30).map((index) => ({ index, shard: 0, primary: true, state: 'UNASSIGNED' }));
    expect(describeMissing(lost, 2).at(-1)).to.equal('And 28 more findings like these.');
  });

  it("counts a request's earlier Jobs, each once", async () => {
    const kubernetes = { replaceStatus: async (_, resource) => resource, create: async () => {} };
    let request = { metadata: { name: 'op' } };
    for (const job of names(53).flatMap((name) => [name, name])) {
      const state = { phase: 'Running', reason: 'JobRunning', message: '', job };
      request = await writeState({ kubernetes, log: { log() {} } }, operationDefinition, request, state);
    }
    expect([request.status.jobs[0], request.status.earlierJobs]).to.eql(['n3', 3]);
  });

  it('keeps the end of a log, and counts the lines before it', async () => {
    const tail = (limits, ...chunks) => tailOf(Readable.from(chunks), { lines: 2, characters: 10, ...limits });
    expect(await tail({}, 'a\nb', 'b\n')).to.equal('a\nbb\n');
    expect(await tail({}, 'a\nb\nc', '\nd')).to.equal('(2 earlier lines left out)\nc\nd');
    expect(await tail({ lines: 9 }, 'aaaaa\nbbbbb\nc\n')).to.equal('(1 earlier line left out)\nbbbbb\nc\n');
    expect(await tail({}, 'x'.repeat(99), 'x'.repeat(99), '\n')).to.equal('xxxxxxxxx…\n');
  });
});
