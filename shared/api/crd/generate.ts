import { writeFileSync } from 'node:fs';
import { crdFiles, definitions, nameReferencesFile, userRolesFile } from './files.ts';
import { fieldReference } from './reference.ts';

for (const [name, text] of Object.entries(crdFiles())) {
  writeFileSync(new URL(`../../../crds/${name}`, import.meta.url), text);
}
writeFileSync(new URL('../../../deploy/definitions/user-roles.yaml', import.meta.url), userRolesFile());
writeFileSync(
  new URL('../../../deploy/components/name-references/configuration.yaml', import.meta.url),
  nameReferencesFile(),
);
writeFileSync(new URL('../../../docs/reference.md', import.meta.url), fieldReference(definitions));
