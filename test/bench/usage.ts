/** What a running process has used, as Linux accounts for it. */
import { readdirSync, readFileSync } from 'node:fs';
import { sumBy } from 'es-toolkit';

/** Of all its threads, in user and kernel mode. */
export const cpuMs = (pid: number) =>
  sumBy(readdirSync(`/proc/${pid}/task`), (thread) =>
    Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8')),
  ) / 1e6;

const megabytes = (pid: number, field: string) =>
  (Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) * 1024) / 1e6;

/** The largest resident set so far, with the pages of the Node program itself. */
export const peakMegabytes = (pid: number) => megabytes(pid, 'VmHWM');
