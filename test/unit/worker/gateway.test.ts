import { expect } from 'chai';
import * as z from 'zod';
import { Unreachable } from '../../../worker/gateway/errors.ts';
import { createGateway } from '../../../worker/gateway/transport.ts';
import { cleanUp, givenOpenSearch } from './given.ts';

const health = { method: 'GET', path: '/_cluster/health', reply: z.object({ status: z.string() }), timeoutMs: 500 };
const flush = { method: 'POST', path: '/_flush', reply: z.unknown(), timeoutMs: 500 };
const failureOf = (promise) =>
  promise.then(
    () => expect.fail('It succeeded.'),
    (error) => error,
  );

describe('the gateway', () => {
  let first, second, gateway;
  beforeEach(async () => {
    [first, second] = [await givenOpenSearch(), await givenOpenSearch()];
    gateway = createGateway({ urls: [first.url, second.url] }, new AbortController().signal);
  });
  afterEach(cleanUp);

  it('leaves a node that stalls in mid-reply, and stays with the one that answers', async () => {
    first.intercept = () => 'hang';
    expect(await gateway.call(health)).to.eql({ status: 'green' });
    await gateway.call(health);
    expect([first.calls.length, second.calls.length]).to.eql([1, 2]);
  });

  it('gives up within its deadline when no node answers', async () => {
    first.intercept = second.intercept = () => 'hang';
    const error = await failureOf(gateway.call(health));
    expect(error).to.be.instanceOf(Unreachable);
    expect(error.message).to.contain(`${second.url}: no answer within 0.5 s`);
  });

  it('never sends a change twice', async () => {
    first.intercept = () => 'hang';
    expect(await failureOf(gateway.call(flush))).to.be.instanceOf(Unreachable);
    expect([first.calls.length, second.calls.length]).to.eql([1, 0]);
  });

  it('sends a change to the next URL when the first takes no connection', async () => {
    first.stop();
    await gateway.call(flush);
    expect(second.calls).to.have.length(1);
  });

  it('quotes a refusal with its cause, and then tries another node', async () => {
    first.intercept = () => [503, { error: { type: 'a', reason: 'outer', caused_by: { type: 'b', reason: 'inner' } } }];
    expect((await failureOf(gateway.call(health))).message).to.equal('GET /_cluster/health answered 503: outer; inner');
    expect(await gateway.call(health)).to.eql({ status: 'green' });
  });

  it('names what a reply lacks', async () => {
    first.intercept = () => [200, {}];
    expect((await failureOf(gateway.call(health))).message).to.contain('incomplete at "status"');
  });
});
