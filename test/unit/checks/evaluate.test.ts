import { expect } from 'chai';
import { evaluate } from '../../../shared/checks/evaluate.ts';
import { INTENDED, snapshot } from './given.ts';

describe('a finding', () => {
  const blocked = (name) => snapshot({ blocks: [{ index: name, setting: 'index.blocks.write', deliberate: false }] });
  const SNAPSHOTS = { a: blocked('a'), b: blocked('b'), '-': snapshot(), '?': { intended: INTENDED, sizes: [] } };

  /** Evaluates one snapshot every 10 s, and spells the index that the finding then names. */
  function shown(steps: string, findings = []) {
    let standing = { findings };
    const named = [...steps].map((step, position) => {
      standing = evaluate(standing, SNAPSHOTS[step], position * 10_000);
      return /"(.)"/.exec(standing.findings[0]?.message ?? '')?.[1] ?? '-';
    });
    return named.join('');
  }

  it('appears, changes and clears only once that has lasted', () => {
    expect(shown('aa-aa-aa-')).to.equal('---------');
    expect(shown('aaa--a--abbabbb---')).to.equal('--aaaaaaaaaaaabbb-');
  });

  it('stays for as long as the facts are unknown, also under the next observer', () => {
    expect(shown('aaa??????')).to.equal('--aaaaaaa');
    const inherited = [{ type: 'WritesBlocked', reason: 'SomeWritesBlocked', message: 'Index "a".' }];
    expect(shown('???---', inherited)).to.equal('aaaaa-');
  });
});
