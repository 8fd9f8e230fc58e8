import * as z from 'zod';
import { duration, durationOfAtLeast, MAX_DAYS } from '../duration.ts';
import { ignoredObject, placementFields, resources } from '../fields.ts';
import { nameOf } from '../references.ts';
import { validations } from '../validation.ts';
import { auditSink, loginSpec } from './login-spec.ts';

/** Exported manifests write an unused reference as `{}` or with an empty name. */
export const secretRef = (description: string) =>
  z
    .object({
      name: z
        .string()
        .max(253)
        .regex(/^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)?$/)
        .meta(nameOf('Secret'))
        .optional()
        .describe("The name of a Secret in the cluster's namespace."),
    })
    .optional()
    .describe(description);

const distinguishedNames = (description: string) =>
  z.array(z.string().min(1).max(1024)).max(64).optional().describe(description);

const isFalse = (path: string) => `(${path}.orValue(true) == false)`;
const HAS_SECRET = "self.?secret.?name.orValue('') != ''";

export const layerFields = {
  generate: z.boolean().optional().describe('Issue the certificate. Default: true, unless secret is set.'),
  secret: secretRef('Your own certificate: tls.crt, tls.key and ca.crt. The operator applies changes to it.'),
  caSecret: secretRef('The CA that signs generated certificates (ca.crt and ca.key), or that signed yours (ca.crt).'),
  duration: durationOfAtLeast('1m').optional().describe('How long a generated certificate lasts. Default: 8760h.'),
  rotateDaysBeforeExpiry: z
    .int()
    .min(-1)
    .meta(MAX_DAYS)
    .optional()
    .describe('Renew this many days before expiry. Default, and for -1 or 0: when a third of the duration is left.'),
  enableHotReload: z
    .boolean()
    .optional()
    .describe('Load new certificates without a restart. Default: true. False on either port applies to both.'),
  adminDn: distinguishedNames('Further subjects of client certificates that have full rights.'),
};

const needsSource = {
  rule: `!${isFalse('self.?generate')} || ${isFalse('self.?enabled')} || ${HAS_SECRET}`,
  message: 'generate: false needs secret.name',
  fieldPath: '.secret',
};

const transport = z
  .object({
    ...layerFields,
    enabled: z.boolean().optional().describe('Can be false only while security is off.'),
    perNode: z.boolean().optional().describe('One certificate for each node. In your Secret: <pod>.crt and <pod>.key.'),
    nodesDn: distinguishedNames('Further subjects that count as nodes. * is a wildcard.'),
  })
  .meta(
    validations(needsSource, {
      rule: `!self.?perNode.orValue(false) || self.?generate.orValue(false) || !(${HAS_SECRET}) || has(self.nodesDn)`,
      message: 'your own certificates for each node need nodesDn, with a pattern that matches their subjects',
      fieldPath: '.nodesDn',
    }),
  );

const http = z
  .object({
    ...layerFields,
    enabled: z.boolean().optional().describe('False turns security off, as security.enabled does.'),
    customFQDN: z
      .string()
      .max(253)
      .regex(/^((\*\.)?[A-Za-z0-9]([-A-Za-z0-9.]*[A-Za-z0-9])?)?$/)
      .optional()
      .describe('A further DNS name for the generated certificate.'),
  })
  .meta(validations(needsSource));

const tls = z.object({
  transport: transport.optional().describe('Between nodes.'),
  http: http.optional().describe('The REST API. The admin certificate follows its CA and duration.'),
  caOverlap: duration
    .optional()
    .describe(
      'How long clients have to read a new CA from <name>-ca before nodes serve it. Default: 5m. They have at least 30 days if the operator replaces its own CA unasked.',
    ),
});

const config = z.object({
  adminCredentialsSecret: secretRef("The admin's username and password. Default: generated, in <name>-admin-password."),
  adminSecret: secretRef('Your own admin certificate, which workers then use: tls.crt, tls.key and ca.crt.'),
  securityConfigSecret: secretRef("The security plugin's files, such as config.yml, applied entry by entry."),
  operatorClientCert: ignoredObject('workers use the admin certificate, which adminSecret replaces.'),
  operatorClientServerName: z
    .string()
    .max(253)
    .optional()
    .describe('The name that workers expect in the HTTP certificate. Default: one that it has.'),
  updateJob: z
    .object({ ...placementFields, resources: resources.optional().describe('Resources of the container.') })
    .optional()
    .describe('Settings for the pods of all Jobs. spec.worker takes precedence.'),
});

export const isOff = (root: string) => `(${isFalse(`${root}.?enabled`)} || ${isFalse(`${root}.?tls.?http.?enabled`)})`;

/** It defaults to `{}` because the API server compares a field with its old value only if both exist. */
export const securitySpec = z
  .object({
    enabled: z.boolean().optional().describe('False runs without TLS and without authentication. It cannot change.'),
    tls: tls.optional().describe('Certificates. By default they are generated and renewed.'),
    config: config.optional().describe("The admin's credentials, and the security plugin's configuration."),
    login: loginSpec.optional().describe("Login with a company's accounts. A change restarts no node."),
    audit: auditSink.optional().describe('Where the audit log goes. Default: nowhere. A change restarts the nodes.'),
  })
  .meta(
    validations(
      {
        rule: `${isOff('self')} == ${isOff('oldSelf')}`,
        message:
          'security cannot be turned on or off in place, because nodes with and without TLS cannot meet: delete the resource under deletionPolicy Retain, which keeps the data, and apply it again',
      },
      {
        rule: `${isOff('self')} || !${isFalse('self.?tls.?transport.?enabled')}`,
        message: 'the security plugin needs TLS between nodes; to turn both off, set security.enabled to false',
        fieldPath: '.tls.transport.enabled',
      },
      {
        rule: `!self.?enabled.orValue(false) || !${isOff('self')}`,
        message: 'false turns security off, which contradicts security.enabled',
        fieldPath: '.tls.http.enabled',
      },
      {
        rule: `!${isOff('self')} || !(has(self.login) || has(self.audit))`,
        message: 'login and audit need security, which is turned off',
      },
      {
        rule: "self.?login.?passwordLogin.orValue(true) || has(self.login.oidc) || has(self.login.ldap) || self.?config.?securityConfigSecret.?name.orValue('') != ''",
        message: 'false needs another way to log in: oidc, ldap, or a domain in securityConfigSecret',
        fieldPath: '.login.passwordLogin',
      },
    ),
  )
  .prefault({});

type SecuritySpec = z.output<typeof securitySpec>;

export const securityEnabled = (security: SecuritySpec | undefined) =>
  security?.enabled !== false && security?.tls?.http?.enabled !== false;
