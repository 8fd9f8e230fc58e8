import { expect } from 'chai';
import { atRestNow, clusterOf, condition, edit } from './given.ts';

describe('a spec with a setting that is refused today', () => {
  it('accepts again a setting that the cluster has once run with (F38)', async () => {
    const operator = await atRestNow();
    const accepted = operator.all('ConfigMap').find(({ data }) => data?.['spec.json']);
    const earlier = clusterOf(operator).spec.general.additionalConfig;
    const tolerated = { ...earlier, 'plugins.security.allow_default_init_securityindex': 'false' };
    async function reasonWith(additionalConfig) {
      edit(operator, ({ general }) => (general.additionalConfig = additionalConfig));
      return condition(await operator.reconcile(2), 'Stalled').reason;
    }
    expect(await reasonWith(tolerated)).to.equal('InvalidSpec');
    operator.remove(`ConfigMap/${accepted.metadata.name}`);
    for (const each of [tolerated, earlier, tolerated]) expect(await reasonWith(each)).not.to.equal('InvalidSpec');
  });
});
