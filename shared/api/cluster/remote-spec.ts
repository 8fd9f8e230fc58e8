import * as z from 'zod';
import { clusterName, dnsLabel, secretName } from '../fields.ts';
import { exactlyOneOf, keyedBy, type Rule, validations } from '../validation.ts';
import { isOff } from './security-spec.ts';

/** A node waits 10 s for each new remote that does not answer, and is removed from its cluster after 90 s of that. */
const MAX_REMOTES = 8;

/** The security state holds the CAs of every peer, and a Secret is limited to 1 MiB. */
const MAX_CALLERS = 16;

const HOST = '[a-z0-9]([-a-z0-9.]*[a-z0-9])?';
const PORT = '([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5])';

/** It begins with an attribute, so it is no regular expression and no lone wildcard. OpenSearch would expand `${env.…}`. */
export const nodeSubject = z
  .string()
  .max(256)
  .regex(/^[A-Za-z][A-Za-z0-9.]*=[^$\n]+$/);

const peerName = clusterName.max(63);
const namespace = dnsLabel.optional().describe("Its namespace. Default: this resource's.");
const caSecret = z.object({ name: secretName.describe("The name of the Secret, in this cluster's namespace.") });

const remoteCluster = z
  .object({
    name: z
      .string()
      .max(63)
      .regex(/^[a-z0-9][-a-z0-9_]*$/)
      .describe('The alias that searches use, as in <name>:<index>.'),
    clusterRef: z
      .object({ name: peerName.describe('The name of the OpenSearchCluster.'), namespace })
      .optional()
      .describe('A cluster of this operator. Its allowRemoteClusters must name this cluster.'),
    address: z
      .string()
      .max(259)
      .regex(new RegExp(`^(${HOST}|\\[[0-9a-f:]+\\]):${PORT}$`))
      .optional()
      .describe('The host and transport port of a cluster elsewhere, such as logs.example.com:9300.'),
    caSecret: caSecret.optional().describe('With address: holds the ca.crt of its transport certificates.'),
  })
  .meta(
    validations(exactlyOneOf('clusterRef', 'address'), {
      rule: 'has(self.address) == has(self.caSecret)',
      message: 'address and caSecret go together',
    }),
  );

const allowedCluster = z
  .object({
    name: peerName.describe('The name of the cluster that may connect.'),
    namespace,
    caSecret: caSecret.optional().describe('For a cluster elsewhere: holds the ca.crt of its transport certificates.'),
    nodesDn: z
      .array(nodeSubject)
      .min(1)
      .max(16)
      .optional()
      .describe("With caSecret: its nodes' subjects. Default: those that the operator generates for that name."),
    host: z
      .string()
      .max(253)
      .regex(new RegExp(`^${HOST}$`))
      .optional()
      .describe('With caSecret: the host that it dials, which a generated transport certificate then names.'),
  })
  .meta(
    validations(
      {
        rule: '!(has(self.__namespace__) && has(self.caSecret))',
        message: 'set namespace for a cluster of this operator, or caSecret for one elsewhere, but not both',
      },
      {
        rule: 'has(self.caSecret) || !(has(self.nodesDn) || has(self.host))',
        message: 'nodesDn and host are for a cluster elsewhere, and need caSecret',
      },
    ),
  );

export const remoteFields = {
  remoteClusters: z
    .array(remoteCluster)
    .max(MAX_REMOTES)
    .meta(keyedBy('name'))
    .optional()
    .describe("The clusters that this one can search. Each side trusts the other's CA as it trusts its own."),
  allowRemoteClusters: z
    .array(allowedCluster)
    .max(MAX_CALLERS)
    .meta(keyedBy('name'))
    .optional()
    .describe('The clusters that may connect to this one. Their nodes get the full trust of its own nodes.'),
};

export const remoteSpec = z.object(remoteFields);
export type RemoteSpec = z.output<typeof remoteSpec>;

const SAME_NAME =
  'cannot name a cluster that has the name of this one, because the security plugin tells clusters apart by name';

const needsSecurity = (field: string): Rule => ({
  rule: `!has(self.spec.${field}) || size(self.spec.${field}) == 0 || !${isOff('self.spec.security')}`,
  message: 'needs security, without which a cluster cannot tell who connects',
  fieldPath: `.spec.${field}`,
});

export const remoteRules: Rule[] = [
  ...Object.keys(remoteFields).map(needsSecurity),
  {
    rule: '!has(self.spec.remoteClusters) || !self.spec.remoteClusters.exists(one, has(one.clusterRef) && one.clusterRef.name == self.metadata.name)',
    message: SAME_NAME,
    fieldPath: '.spec.remoteClusters',
  },
  {
    rule: '!has(self.spec.allowRemoteClusters) || !self.spec.allowRemoteClusters.exists(one, one.name == self.metadata.name)',
    message: SAME_NAME,
    fieldPath: '.spec.allowRemoteClusters',
  },
];

const linkStatus = z.object({
  name: z.string().describe('The name of the entry.'),
  state: z.string().describe('Connected or Trusted if all is well, or else the reason why not.'),
  message: z.string().describe('The same in a sentence.'),
});

export const remoteStatusFields = {
  remoteClusters: z
    .array(linkStatus.extend({ address: z.string().optional().describe('What the nodes dial.') }))
    .optional()
    .describe('The state of each entry of spec.remoteClusters.'),
  allowRemoteClusters: z.array(linkStatus).optional().describe('The state of each entry of spec.allowRemoteClusters.'),
};
