import * as z from 'zod';
import { secretName } from '../fields.ts';
import { validations } from '../validation.ts';

/** Both OpenSearch and Dashboards would replace `${…}` with an environment variable. */
const plainText = (most: number) =>
  z
    .string()
    .min(1)
    .max(most)
    .regex(/^[^$]*(\$+[^${][^$]*)*\$*$/);

const HOST = '[A-Za-z0-9]([-A-Za-z0-9.]*[A-Za-z0-9])?(:[0-9]{1,5})?';

/** An address without a password, a query or a fragment. */
const address = (scheme: string, path = '(/[-A-Za-z0-9._~%/:@+]*)?') =>
  z
    .string()
    .max(1024)
    .regex(new RegExp(`^${scheme}://${HOST}${path}$`));

const inNamespace = secretName.describe("A Secret in the cluster's namespace.");

const secretKey = z.object({
  name: inNamespace,
  key: z
    .string()
    .max(253)
    .regex(/^[-._A-Za-z0-9]+$/)
    .describe('Its key that holds the value.'),
});

const caSecret = z.object({ name: inNamespace });

/** OpenSearch 3 would split a name with a comma into the steps of a path. */
const claim = z
  .string()
  .max(256)
  .regex(/^[^,$\s]+$/);

const oidc = z.object({
  issuer: address('https').describe("The provider's issuer URL, exactly as its tokens have it."),
  clientId: plainText(256).describe('The client that the provider knows. Tokens must have it as an audience.'),
  clientSecretFrom: secretKey.optional().describe("The client's secret, which only Dashboards needs."),
  dashboardsUrl: address('https?')
    .optional()
    .describe('Where browsers reach Dashboards, including its basePath. Default: the URL of expose.dashboards.'),
  caSecret: caSecret.optional().describe("Holds the ca.crt of the provider's certificate. Default: the public CAs."),
  usernameClaim: claim.default('sub').describe("The claim that holds the user's name."),
  groupsClaim: claim.default('groups').describe("The claim that holds the user's groups, which become backend roles."),
  scopes: z
    .array(claim)
    .max(32)
    .default(['openid', 'profile', 'email'])
    .describe('The scopes that Dashboards asks for.'),
  extraAudiences: z
    .array(plainText(256))
    .max(16)
    .optional()
    .describe('Other audiences whose tokens are accepted, such as that of a program.'),
});

const filter = (placeholder: string) =>
  plainText(1024).meta(
    validations({
      rule: `self.matches('^[(].*${placeholder}.*[)]$')`,
      message: 'must be an LDAP filter in parentheses, with {0} in it',
    }),
  );

const ldap = z
  .object({
    urls: z
      .array(address('ldaps?', '/?'))
      .min(1)
      .max(3)
      .describe('The servers, which are tried in this order, such as ldaps://ldap.example.com.'),
    startTls: z.boolean().default(true).describe('Encrypt an ldap:// connection. False sends passwords in the clear.'),
    caSecret: caSecret.optional().describe("Holds the ca.crt of the servers' certificates. TLS needs it."),
    bindDn: plainText(1024).optional().describe('The account that searches the directory. Default: anonymous.'),
    bindPasswordFrom: secretKey.optional().describe('The password of bindDn.'),
    userBase: plainText(1024).describe('The entry below which the users are.'),
    userFilter: filter('[{]0[}]').default('(uid={0})').describe('Finds a user. {0} is the name that the user typed.'),
    usernameAttribute: z
      .string()
      .max(64)
      .regex(/^[A-Za-z][-A-Za-z0-9]*$/)
      .optional()
      .describe("The attribute that holds the user's name in OpenSearch. Default: the user's DN."),
    groupBase: plainText(1024)
      .optional()
      .describe("The entry below which the groups are. The DNs of a user's groups become backend roles."),
    groupFilter: filter('[{][01][}]')
      .default('(member={0})')
      .describe("Finds a user's groups. {0} is the user's DN, and {1} the name that the user typed."),
  })
  .meta(
    validations(
      {
        rule: "self.urls.all(url, url.startsWith('ldaps:')) || self.urls.all(url, url.startsWith('ldap:'))",
        message: 'must all be ldaps:// or all be ldap://',
        fieldPath: '.urls',
      },
      {
        rule: "has(self.caSecret) || (!self.startTls && self.urls.all(url, url.startsWith('ldap:')))",
        message: 'is needed for TLS, because the security plugin trusts no public CA for LDAP',
        fieldPath: '.caSecret',
      },
      {
        rule: 'has(self.bindDn) == has(self.bindPasswordFrom)',
        message: 'set both bindDn and bindPasswordFrom, or neither',
        fieldPath: '.bindPasswordFrom',
      },
    ),
  );

export const loginSpec = z.object({
  oidc: oidc.optional().describe('Login by OpenID Connect.'),
  ldap: ldap.optional().describe('Login with the name and password of an LDAP directory.'),
  passwordLogin: z
    .boolean()
    .optional()
    .describe('False refuses the passwords of all internal users, including the admin. Default: true.'),
});

export type LoginSpec = z.output<typeof loginSpec>;

export const auditSink = z.enum(['Stdout', 'Index']);
export type AuditSink = z.output<typeof auditSink>;
