import * as z from 'zod';
import { Config } from '../../controller/runtime/config.ts';
import { workerSettings } from '../../shared/api/cluster/worker-spec.ts';

const { labels } = workerSettings.shape;

const image = (what: string) =>
  z
    .string()
    .regex(/^([a-z0-9][-\w.:/@]*)?$/)
    .default('')
    .describe(what);

const part = (what: string) => z.boolean().default(true).describe(what);

/** The controller's own settings. The manifests pass the worker's image as a flag, which would override the setting. */
export const ChartConfig = Config.extend({ worker: Config.shape.worker.unwrap().omit({ image: true }).prefault({}) });

export const ChartValues = z.object({
  scope: z
    .enum(['cluster', 'namespace'])
    .default('cluster')
    .describe('With "namespace", the operator watches only the namespace of the release, and has no ClusterRole.'),
  install: z
    .object({
      definitions: part('The CRDs, the admission policies and the roles for users. Only one release may have them.'),
      rbac: part("The operator's roles and their bindings, which take a cluster administrator."),
      controller: part('The Deployment, with its ServiceAccount, config, Service and budget.'),
    })
    .prefault({})
    .describe('The parts that this release installs.'),
  images: z
    .object({
      registry: image('A mirror that holds the images "controller" and "worker". Their tags and digests are kept.'),
      controller: image('Another image for the controller, with its tag or digest.'),
      worker: image('Another image for the Jobs, with its tag or digest.'),
    })
    .prefault({})
    .describe('By default, the chart runs the images that were released with it.'),
  config: ChartConfig.optional().describe("The controller's config.yaml. It may have these settings:"),
  controller: workerSettings
    .omit({ image: true })
    .extend({
      replicas: z.int().min(0).optional().describe('One replica leads, and the others stand by.'),
      resources: workerSettings.shape.resources.describe('CPU and memory of each replica.'),
      topologySpreadConstraints: z.array(z.looseObject({})).optional().describe('Constraints, as in a pod.'),
    })
    .optional()
    .describe("The controller's pods. It may have these fields:"),
  monitoring: z
    .object({
      enabled: z.boolean().default(false).describe("It needs the Prometheus Operator's CRDs."),
      labels: labels.describe('The labels by which your Prometheus selects monitors and rules.'),
      runbookUrl: z
        .string()
        .regex(/^[^#\s]+$/)
        .default('docs/troubleshooting.md')
        .describe('Where your team reads the troubleshooting page. Each alert links to its own entry there.'),
    })
    .prefault({})
    .describe("A ServiceMonitor, alerts and a Grafana dashboard for the operator's own metrics."),
  labels: labels.describe('Extra labels for every object of the release.'),
  // Helm adds this key to the values of a chart that is a dependency.
  global: z.looseObject({}).optional(),
});
