import * as z from 'zod';
import { defineKind } from '../../kubernetes/kinds.ts';
import { API_VERSION } from '../../names.ts';
import { defineOneOff, oneOffSpec, oneOffStatus, type OneOffResource } from '../one-off.ts';
import { inPlaceRule, renameRule, restoredFigures, restoreFields, searchable } from './fields.ts';

export const restores = defineKind<OneOffResource>(API_VERSION, 'OpenSearchRestore', 'opensearchrestores');

const searchableRule = {
  rule: '!has(self.searchable) || !self.searchable || !self.includeGlobalState',
  message: 'searchable mounts only indices: restore the global state in another OpenSearchRestore',
};

export const restoreSpec = oneOffSpec({ ...restoreFields, searchable }, renameRule, inPlaceRule, searchableRule);
export type RestoreSpec = z.output<typeof restoreSpec>;

export const restoreStatus = oneOffStatus.extend(restoredFigures.shape);

export const restoreDefinition = defineOneOff({
  kind: restores,
  description: 'One restore of indices from a snapshot into an OpenSearch cluster.',
  spec: restoreSpec,
  status: restoreStatus,
  columns: [
    { name: 'Repository', type: 'string', jsonPath: '.spec.repository' },
    { name: 'Snapshot', type: 'string', jsonPath: '.spec.snapshot' },
  ],
});
