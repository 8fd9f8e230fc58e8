import { expect } from 'chai';
import { verdict } from '../../../controller/resources/rehearsal/verdict.ts';
import { rehearsalSpec } from '../../../shared/api/operation/rehearsal.ts';
import { digestsOf } from '../../../worker/rehearsal/digests.ts';

const hit = (id, score = 1, source = {}) => ({ _index: 'a', _id: id, _score: score, sort: [score], _source: source });
const list = (...hits) => ({ total: { value: hits.length }, max_score: hits[0]?._score, hits });
const trialOf = (reply, fields = {}) => ({
  indices: [{ name: 'a', documents: 2 }],
  queries: [{ name: 'q', ...digestsOf(reply) }],
  archived: [],
  deprecations: [],
  ...fields,
});

function judge(before, after) {
  const [{ phase }, { result }] = verdict(rehearsalSpec.parse({ version: '3.5.0' }), { from: '2.19.1', before, after });
  expect(phase).to.equal(result.findings.length > 0 ? 'Failed' : 'Complete');
  return result;
}
const findings = (before, after) => judge(trialOf(before), trialOf(after)).findings.join();

describe('the comparison of two versions', () => {
  const both = { hits: list(hit('1'), hit('2')) };

  it('ignores scores at any depth, and the last digits of a sum', () => {
    const reply = (score, sum) => ({
      hits: list({ ...hit('1', score), inner_hits: { parts: { hits: list(hit('p', score)) } } }),
      aggregations: { sum: { value: sum }, by: { buckets: [{ top: { hits: list(hit('1', score)) } }] } },
    });
    expect(findings(reply(2.2, 0.1 + 0.2), reply(1, 0.3))).to.equal('');
    expect(findings(reply(1, 0.3), reply(1, 0.3001))).to.include('other aggregations');
  });

  it('says how the hits differ', () => {
    expect(findings(both, { hits: list(hit('1')) })).to.include('matches 2 documents on 2.19.1, and 1 on 3.5.0');
    expect(findings(both, { hits: list(hit('1'), hit('3')) })).to.include('returns other hits');
    expect(findings(both, { hits: list(hit('2'), hit('1')) })).to.include('the same hits in another order');
  });

  it("compares a document's own fields exactly, whatever their names", () => {
    const holding = (source) => ({ hits: list(hit('1', 1, source)) });
    expect(findings(holding({ sort: 1, _score: 1 }), holding({ sort: 2, _score: 1 }))).to.include('other hits');
    expect(findings(holding({ price: 0.1 + 0.2 }), holding({ price: 0.3 }))).to.include('other hits');
  });

  it('fails for a count, an index, a query or the global state', () => {
    const after = (fields) => judge(trialOf(both), trialOf(both, fields)).findings;
    expect(after({ indices: [{ name: 'a', documents: 1 }] })).to.eql([
      'Index "a" has 2 documents on 2.19.1, and 1 on 3.5.0.',
    ]);
    expect(after({ indices: [{ name: 'a', error: 'Too old.' }] })).to.eql([
      'Index "a" cannot be restored on 3.5.0. Too old.',
    ]);
    expect(after({ indices: [], queries: [] })).to.have.length(2);
    expect(after({ queries: [{ name: 'q', error: 'No' }] })).to.eql(['Query q fails on 3.5.0. No.']);
    expect(after({ stateError: 'Invalid.' })).to.have.length(1);
  });

  it('only warns of archived settings, deprecations, indices that it left out, and queries without a match', () => {
    const nothing = { hits: list() };
    const after = { archived: ['x'], deprecations: ['both'], indices: [{ name: 'a' }] };
    const result = judge(trialOf(nothing, { deprecations: ['both', 'gone'] }), trialOf(nothing, after));
    expect(result.findings).to.eql([]);
    expect(result.warnings).to.eql([
      'Archived by 3.5.0, and without effect. x',
      'Deprecated in 3.5.0. both',
      'Deprecated in 2.19.1. gone',
      'Index "a" was not compared, because a plugin creates it in a copy.',
      'Query q matches nothing on 2.19.1.',
    ]);
  });
});
