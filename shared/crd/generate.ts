import { writeFileSync } from 'node:fs';
import { crdFiles, userRolesFile } from './files.ts';

for (const [name, text] of Object.entries(crdFiles())) {
  writeFileSync(new URL(`../../crds/${name}`, import.meta.url), text);
}
writeFileSync(new URL('../../deploy/definitions/user-roles.yaml', import.meta.url), userRolesFile());
