import { mkdtempDisposableSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import { run } from '../../deploy/packaging/programs.ts';
import { describeCheckout } from '../../deploy/packaging/source.ts';

describe("a release's checkout", () => {
  it("is dirty with an untracked file, even if git's config hides such files", () => {
    using checkout = mkdtempDisposableSync(join(tmpdir(), 'checkout-'));
    const git = (...args) => run('git', args, { cwd: checkout.path });
    git('init');
    git('config', 'status.showUntrackedFiles', 'no');
    const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
    git(...author, 'commit', '--allow-empty', '--no-gpg-sign', '--message=Start');
    expect(describeCheckout(checkout.path).dirty).to.equal(false);
    writeFileSync(join(checkout.path, 'extra.yaml'), '');
    expect(describeCheckout(checkout.path).dirty).to.equal(true);
  });
});
