import { expect } from 'chai';
import { SAFE_TO_EVICT } from '../../../controller/workloads/render/volumes.ts';
import { givenRevision } from './given.ts';

describe('what the cluster autoscaler may discard with a pod (P17)', () => {
  const namedIn = ({ template }) => template.metadata.annotations[SAFE_TO_EVICT].split(',');

  it('is every emptyDir but the data volume', () => {
    const general = { additionalVolumes: [{ name: 'cache', path: '/cache', emptyDir: {} }] };
    const revision = givenRevision({ general, pool: { persistence: { emptyDir: {} } } });
    const emptyDirs = revision.template.spec.volumes.filter(({ emptyDir }) => emptyDir).map(({ name }) => name);
    expect(namedIn(revision)).to.include('cache');
    expect(emptyDirs).to.have.members(['data', ...namedIn(revision)]);
  });

  it("is the user's to say", () => {
    expect(namedIn(givenRevision({ pool: { annotations: { [SAFE_TO_EVICT]: 'cache' } } }))).to.eql(['cache']);
  });
});

describe('the fields that let nodes move', () => {
  it('restart no node', () => {
    const moving = { updateStrategy: { restartOnCordon: true }, pool: { persistence: { replaceLocalVolumes: true } } };
    expect(givenRevision(moving).id).to.equal(givenRevision().id);
  });
});
