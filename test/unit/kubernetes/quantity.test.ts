import { expect } from 'chai';
import { bytes } from '../../../shared/kubernetes/quantity.ts';

describe('a quantity', () => {
  const examples = { '1Ki': 1024, '1.5Gi': 1610612736, '1.1G': 1.1e9, '2k': 2000, '1e3': 1000, '1E': 1e18, '1500m': 2 };
  for (const [text, expected] of Object.entries(examples)) {
    it(`${text} is ${expected} bytes`, () => expect(bytes(text)).to.equal(expected));
  }

  it('may be a number', () => expect(bytes(512)).to.equal(512));

  it('is refused by name when it is none', () => {
    for (const text of ['', '10GB', '1gi', 'Gi']) expect(() => bytes(text)).to.throw(`"${text}" is not a quantity`);
  });
});
