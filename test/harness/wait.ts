import { setTimeout as sleep } from 'node:timers/promises';

/** Thrown by a check to end the wait at once: what it waits for can no longer be expected. */
export class Hopeless extends Error {}

/** Repeats `check` until it returns something truthy. An error counts as "not yet", and the last one is reported. */
export async function eventually<T>(what: string, check: () => T | Promise<T>, { seconds = 60, everyMs = 500 } = {}) {
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    let problem = '';
    try {
      const value = await check();
      if (value) return value;
    } catch (error) {
      if (error instanceof Hopeless) throw new Error(`Gave up waiting for ${what}: ${error.message}`, { cause: error });
      problem = ` Last error: ${error.message}`;
    }
    if (Date.now() > deadline) throw new Error(`Waited ${seconds} s for ${what}.${problem}`);
    await sleep(everyMs);
  }
}

/** Repeats `check`, which asserts, for the whole time. */
export async function throughout(seconds: number, check: () => unknown) {
  for (const end = Date.now() + seconds * 1000; Date.now() < end; await sleep(500)) await check();
}
