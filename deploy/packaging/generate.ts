import { writeFileSync } from 'node:fs';
import { chartFiles } from './chart-files.ts';

for (const [name, text] of Object.entries(chartFiles())) {
  writeFileSync(new URL(`../chart/${name}`, import.meta.url), text);
}
