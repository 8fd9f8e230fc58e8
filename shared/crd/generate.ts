import { writeFileSync } from 'node:fs';
import { crdFiles } from './files.ts';

for (const [name, text] of Object.entries(crdFiles())) {
  writeFileSync(new URL(`../../crds/${name}`, import.meta.url), text);
}
