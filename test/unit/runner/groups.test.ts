import { globSync } from 'node:fs';
import { expect } from 'chai';
import { PROJECT } from '../../harness/process.ts';
import { filesOf, groups } from '../../runner/groups.ts';

describe('the groups of test:long', () => {
  const files = globSync('test/long/**/*.test.ts', { cwd: PROJECT });
  const grouped = Object.values(groups).flatMap(filesOf);

  it('have each file of test/long exactly once', () => {
    expect(files).not.to.be.empty;
    for (const file of files)
      expect(
        grouped.filter((one) => one === file),
        file,
      ).to.have.length(1);
  });
});
