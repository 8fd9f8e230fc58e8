import * as z from 'zod';
import { labelMap } from '../fields.ts';
import { validations } from '../validation.ts';

// The fields are listed so that a misspelt key is rejected. Dropping it would leave a selector that matches everything.
const selector = z.object({
  matchLabels: labelMap.optional().describe('Labels that must all match.'),
  matchExpressions: z
    .array(
      z.object({
        key: z.string().describe('The label.'),
        operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']).describe('How to compare it.'),
        values: z.array(z.string()).optional().describe('For In and NotIn.'),
      }),
    )
    .optional()
    .describe('Conditions that must all hold.'),
});

const peer = z
  .object({
    podSelector: selector.optional().describe("Pods: of the cluster's namespace, unless namespaceSelector is set."),
    namespaceSelector: selector.optional().describe('Namespaces.'),
    ipBlock: z
      .object({
        cidr: z.string().describe('A network, such as 10.0.0.0/16.'),
        except: z.array(z.string()).optional().describe('Parts of it to leave out.'),
      })
      .optional()
      .describe('Addresses.'),
  })
  .meta(
    validations({
      rule: 'has(self.ipBlock) != (has(self.podSelector) || has(self.namespaceSelector))',
      message: 'set either ipBlock, or one or both of podSelector and namespaceSelector',
    }),
  );

const peers = (description: string) => z.array(peer).max(64).optional().describe(description);

export const networkPolicySpec = z.object({
  enable: z.boolean().optional().describe("Let nothing in but the cluster's own pods and the peers named here."),
  clients: peers('Who may use the REST API and gRPC, Prometheus included. Default: every pod of the namespace.'),
  dashboardsClients: peers('Who may reach Dashboards. Default: every pod of the namespace.'),
  remoteClusters: peers('Who may use the transport port, besides the clusters that allowRemoteClusters names here.'),
  istioAmbient: z
    .boolean()
    .optional()
    .describe("Also admit the probes and the tunnel of Istio's ambient mode. A peer then reaches every port."),
});

export type Peer = z.output<typeof peer>;
