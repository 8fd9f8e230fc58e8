import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'chai';
import { PROJECT } from '../../harness/process.ts';
import { pages, read, withoutBlocks } from './pages.ts';

const linksIn = (text) =>
  [
    ...withoutBlocks(text)
      .replace(/(?<!\\)`[^`\n]*`/g, '')
      .matchAll(/\]\(([^)\s]+)\)/g),
  ]
    .map(([, target]) => target)
    .filter((target) => !/^https?:/.test(target));

/** As GitHub makes them. */
const anchorsOf = (page) =>
  [...withoutBlocks(read(page)).matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, '')
      .replaceAll(' ', '-'),
  );

const brokenLinks = (page, text = read(page)) =>
  linksIn(text).filter((link) => {
    const [path, anchor] = link.split('#');
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(PROJECT, target)) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
  });

describe('the links of the manual', () => {
  for (const page of pages) it(`resolve in ${page}`, () => expect(brokenLinks(page)).to.eql([]));

  it('are found broken where a file or a heading is missing', () => {
    const text = '[a](absent.md) [b](../README.md#limits) [`c`](../README.md#absent) [d](#absent)';
    expect(brokenLinks('docs/install.md', text)).to.eql(['absent.md', '../README.md#absent', '#absent']);
  });

  it("lead from the README's table to every page", () => {
    const [, table] = read('README.md').split('## Documentation');
    expect(linksIn(table)).to.have.members(pages.slice(1));
  });
});
