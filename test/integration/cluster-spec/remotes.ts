import { expect } from 'chai';
import { range } from 'es-toolkit';
import { clusterSpec } from '../../../shared/api/cluster/spec.ts';
import { manifest } from './validation.ts';

const caSecret = { name: 'their-ca' };
const remote = (fields) => ({ remoteClusters: [{ name: 'east', ...fields }] });
const caller = (fields) => ({ allowRemoteClusters: [{ name: 'west', ...fields }] });
const clusterRef = { name: 'east', namespace: 'other' };
const own = manifest({}).metadata.name;

const mistakes = {
  'a remote without a cluster': [remote({}), /exactly one of clusterRef, address/],
  'a remote with two': [remote({ clusterRef, address: 'a:9300', caSecret }), /exactly one of clusterRef, address/],
  'an address without a CA': [remote({ address: 'a:9300' }), /address and caSecret go together/],
  'an address without a port': [remote({ address: 'east.example.com', caSecret }), /remoteClusters\[0\].address/],
  'a port that cannot be': [remote({ address: 'a:65536', caSecret }), /remoteClusters\[0\].address/],
  'an alias with a dot': [remote({ name: 'a.b', clusterRef }), /remoteClusters\[0\].name/],
  'a remote of its own name': [remote({ clusterRef: { ...clusterRef, name: own } }), /tells clusters apart by name/],
  'a caller of its own name': [caller({ name: own, namespace: 'other' }), /tells clusters apart by name/],
  'two callers of one name': [
    { allowRemoteClusters: ['a', 'b'].map((namespace) => ({ name: 'west', namespace })) },
    /Duplicate value/,
  ],
  'nine remotes': [{ remoteClusters: range(9).map((one) => ({ name: `r${one}`, clusterRef })) }, /at most 8 items/],
  'a caller both here and elsewhere': [caller({ namespace: 'other', caSecret }), /but not both/],
  'subjects without a CA': [caller({ nodesDn: ['CN=a'] }), /need caSecret/],
  'any subject': [caller({ caSecret, nodesDn: ['*'] }), /nodesDn\[0\]/],
  'a variable in a subject': [caller({ caSecret, nodesDn: ['CN=${env.HOME}'] }), /nodesDn\[0\]/],
  'a remote without security': [{ ...remote({ clusterRef }), security: { enabled: false } }, /needs security/],
  'a caller without security': [{ ...caller({}), security: { enabled: false } }, /needs security/],
};

const meant = [
  { ...remote({ clusterRef }), ...caller({ namespace: 'other' }) },
  remote({ address: '[fd00::1]:65535', caSecret }),
  caller({ caSecret, nodesDn: ['CN=*.example.com,O=Example'], host: 'east.example.com' }),
  { remoteClusters: [], allowRemoteClusters: [], security: { enabled: false } },
];

export function describeRemotes({ tryOut, refusal }) {
  for (const [what, [spec, pattern]] of Object.entries(mistakes))
    it(`refuses ${what}`, async () => expect(await refusal(tryOut(manifest(spec)))).to.match(pattern));

  it('accepts links here and elsewhere, as the controller does', async () => {
    for (const spec of meant)
      expect(clusterSpec.safeParse((await tryOut(manifest(spec))).spec).error).to.equal(undefined);
  });
}
