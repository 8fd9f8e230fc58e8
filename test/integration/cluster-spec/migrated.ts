import { expect } from 'chai';
import { API_VERSION } from '../../../shared/names.ts';
import { migrated, sample } from '../../unit/migrate/given.ts';

const POLICY = `---
apiVersion: opensearch.org/v1
kind: OpenSearchISMPolicy
metadata: { name: expiry }
spec:
  opensearchCluster: { name: shop }
  description: Deletes at once.
  defaultState: gone
  ismTemplate:
  states:
    - name: gone
      transitions:
      actions:
        - delete:
          retry:
`;

export function describeMigrated({ kubectl, refusal }) {
  const text = sample('meanings.yaml') + POLICY;
  const apply = (input: string) =>
    kubectl(['apply', '--server-side', '--dry-run=server', '-o', 'json', '-f', '-'], { input });

  it('passes a server-side apply, which refuses the empty keys that it had (F61)', async () => {
    expect(await refusal(apply(text.replaceAll('opensearch.org/v1', API_VERSION)))).to.match(/Invalid value: "null"/);
    const { items } = JSON.parse(await apply(migrated(text).yaml));
    expect(items).to.have.length(4);
    expect(items[3].spec.states[0].actions[0]).to.have.all.keys('delete');
  });
}
