/** The fields with which an OpensearchUser is a Provisioned Service of the Service Binding specification. */
import * as z from 'zod';
import { secretName } from '../fields.ts';
import { type Rule, validations } from '../validation.ts';

/** The operator would overwrite a Secret of such a name, or take it for the CA or a password of a cluster. */
export const OWN_SECRET_ENDINGS = [
  'ca',
  '(admin|dashboards|http|transport)-cert',
  '(admin|dashboards|monitoring)-password',
  'security-(dashboards|monitoring|node|state|worker)',
  'external-trust',
  'fingerprint-key',
  'objects-order',
  'user-passwords',
].join('|');

export const connectionSecret = z
  .object({ name: secretName.describe('Its name, in this namespace. The operator creates it.') })
  .meta(
    validations({
      rule: `!self.name.matches('-(${OWN_SECRET_ENDINGS})$')`,
      message: "ends like one of a cluster's own Secrets, such as -ca or -admin-password: choose another name",
      fieldPath: '.name',
    }),
  )
  .optional()
  .describe('A Secret for an application, with the address, the name, the password and the CA.');

export const connectionRules: Rule[] = [
  {
    rule: 'has(self.spec.passwordFrom) || has(self.spec.connectionSecret)',
    message: 'set passwordFrom, or set connectionSecret to get a generated password',
    fieldPath: '.spec',
  },
  {
    rule: '!has(self.spec.passwordFrom) || !has(self.spec.connectionSecret) || self.spec.passwordFrom.name != self.spec.connectionSecret.name',
    message: 'must differ from passwordFrom.name, because the operator writes this Secret',
    fieldPath: '.spec.connectionSecret.name',
  },
];

/** The label of a CRD whose resources have `status.binding`. */
export const PROVISIONED_SERVICE = 'servicebinding.io/provisioned-service';
