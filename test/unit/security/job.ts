import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { cleanUps } from '../worker/given.ts';

export function mounted(order) {
  const folder = mkdtempSync(join(tmpdir(), 'order-'));
  cleanUps.push(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'order.json'), JSON.stringify(order));
  return join(folder, 'order.json');
}

export async function resultOf(job) {
  await job.exit;
  return job.get('result');
}
