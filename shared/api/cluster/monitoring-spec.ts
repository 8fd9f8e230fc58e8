import * as z from 'zod';
import { labelMap } from '../fields.ts';
import { nameOf } from '../references.ts';

const relabelings = (what: string) =>
  z.array(z.looseObject({})).optional().describe(`Relabelling of ${what}, as in a ServiceMonitor.`);

export const monitoringSpec = z.object({
  enable: z.boolean().optional().describe('Install the exporter plugin, which restarts nodes, and a ServiceMonitor.'),
  pluginUrl: z
    .string()
    .regex(/^([^-\s]\S*)?$/)
    .optional()
    .describe('Where to get the plugin, or its name if the image has it. Default: the release for general.version.'),
  monitoringUserSecret: z
    .string()
    .max(253)
    .regex(/^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)?$/)
    .meta(nameOf('Secret'))
    .optional()
    .describe('A Secret with the username and password of Prometheus. Default: a generated user that reads metrics.'),
  scrapeInterval: z
    .string()
    .regex(/^([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?$/)
    .optional()
    .describe("Such as 30s. Default: Prometheus's own."),
  labels: labelMap.optional().describe('Extra labels for the ServiceMonitor, by which a Prometheus selects it.'),
  relabelings: relabelings('targets'),
  metricRelabelings: relabelings('samples'),
  tlsConfig: z
    .object({
      serverName: z.string().optional().describe('The name to expect in the certificate. Default: one that it has.'),
      insecureSkipVerify: z.boolean().optional().describe('Accept any certificate.'),
    })
    .optional()
    .describe("How Prometheus verifies the nodes. By default it does, against the cluster's CA."),
});
