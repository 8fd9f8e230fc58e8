import { expect } from 'chai';
import { omit } from 'es-toolkit';
import { parseAllDocuments } from 'yaml';
import { blocksOf, read } from './pages.ts';

const manifestsIn = (text) => parseAllDocuments(text).map((document) => document.toJS());

describe('deploy/examples/production.yaml', () => {
  const text = read('deploy/examples/production.yaml');
  const [cluster, claim, ...objects] = manifestsIn(text);
  const blocks = blocksOf('docs/tutorial.md');
  const file = (name) => manifestsIn(blocks.find((block) => block.text.startsWith(`# tutorial/${name}.yaml`)).text);

  it("has the tutorial's cluster with all its patches, but for the sizes", () => {
    const [smallClaim, small] = file('cluster');
    const inline = JSON.parse(/-p '(.*)'/.exec(read('docs/tutorial.md'))[1]);
    expect(cluster.spec).to.deep.include({
      ...omit(small.spec, ['nodePools']),
      general: { ...small.spec.general, ...inline.spec.general },
      ...file('backup')[0].spec,
      ...file('expose')[0].spec,
      ...file('protection')[0].spec,
    });
    expect(claim.metadata).to.eql(smallClaim.metadata);
    expect(claim.spec).to.deep.include(omit(smallClaim.spec, ['resources']));
  });

  it("has the application's index, role and user", () => expect(objects).to.eql(file('shop-access')));

  it('has the restore, in a comment', () => {
    const [, comment] = text.split('# ---\n');
    expect(manifestsIn(comment.replace(/^# /gm, ''))).to.eql(file('restore'));
  });
});
