import type * as k8s from '@kubernetes/client-node';
import * as z from 'zod';
import { snapshotRepositories } from '../backup/cluster-fields.ts';
import { absolutePath, dnsLabel, embedded, pullFields, secretName, stringMap, text, textLike } from '../fields.ts';
import { holdsNames, nameOf } from '../references.ts';
import { nodeSettings } from '../settings.ts';
import { exactlyOneOf, keyedBy, type Rule, validations } from '../validation.ts';
import { grpcSpec } from './grpc-spec.ts';
import { monitoringSpec } from './monitoring-spec.ts';

export const TRANSPORT_PORT = 9300;

/** The operator's own volumes are `data` and those whose names begin with this. */
export const VOLUME_PREFIX = 'operator-';

export const OLDEST_VERSION = '2.19.0';

export const version = z
  .string()
  .max(32)
  .meta(
    validations(
      {
        rule: "self.matches('^(0|[1-9][0-9]*)([.](0|[1-9][0-9]*)){2}$')",
        message: 'must be an exact version, such as 3.5.0',
      },
      { rule: "!self.matches('^([01]|2[.]([0-9]|1[0-8]))[.]')", message: `must be ${OLDEST_VERSION} or later` },
    ),
  );

const source = <T>(kind: string) => embedded<T>().optional().describe(`As the ${kind} volume of a pod.`);

const volumeSources = {
  configMap: source<k8s.V1ConfigMapVolumeSource>('configMap').meta(holdsNames({ ConfigMap: ['name'] })),
  secret: source<k8s.V1SecretVolumeSource>('secret').meta(holdsNames({ Secret: ['secretName'] })),
  projected: source<k8s.V1ProjectedVolumeSource>('projected').meta(
    holdsNames({ Secret: ['sources/secret/name'], ConfigMap: ['sources/configMap/name'] }),
  ),
  emptyDir: source<k8s.V1EmptyDirVolumeSource>('emptyDir'),
  persistentVolumeClaim: source<k8s.V1PersistentVolumeClaimVolumeSource>('persistentVolumeClaim').meta(
    holdsNames({ PersistentVolumeClaim: ['claimName'] }),
  ),
  csi: source<k8s.V1CSIVolumeSource>('csi').meta(holdsNames({ Secret: ['nodePublishSecretRef/name'] })),
  nfs: source<k8s.V1NFSVolumeSource>('nfs'),
  hostPath: source<k8s.V1HostPathVolumeSource>('hostPath'),
};

/**
 * The controller also checks other paths, other spellings of these, and another home. A stored path passes, because
 * before Kubernetes 1.33 a rule that it failed would refuse every write to the resource's status.
 */
const pathRule: Rule = {
  rule: "(oldSelf.hasValue() && oldSelf.value().path == self.path) || !self.path.matches('^/usr/share/opensearch/config(/opensearch[.]yml)?/*$')",
  message:
    "would hide the operator's settings: put settings in additionalConfig, and mount other files or folders below config/",
  fieldPath: '.path',
  optionalOldSelf: true,
};

const additionalVolume = z
  .object({
    name: dnsLabel.describe('The name of the volume.'),
    path: absolutePath.describe('Where the container sees it.'),
    subPath: text.optional().describe('Mount only this part of the volume.'),
    restartPods: z.boolean().optional().describe('Start a rolling restart when its Secret or ConfigMap changes.'),
    ...volumeSources,
  })
  .meta(
    validations(exactlyOneOf(...Object.keys(volumeSources)), pathRule, {
      rule: `self.name != 'data' && !self.name.startsWith('${VOLUME_PREFIX}')`,
      message: `data, and names that begin with ${VOLUME_PREFIX}, are the operator's own volumes`,
      fieldPath: '.name',
    }),
  );

const keystoreEntry = z.object({
  secret: z.object({ name: secretName.describe('The name of the Secret.') }).describe('A Secret of secure settings.'),
  keyMappings: z
    .record(z.string(), textLike(z.string().regex(/^[-A-Za-z0-9_.]+$/)))
    .optional()
    .describe('From keys of the Secret to names of settings. When given, only these keys are loaded.'),
});

export const generalSpec = z.object({
  version: version.describe('The exact version of OpenSearch, 2.19.0 or later.'),
  image: z
    .string()
    .optional()
    .describe('The whole image name, in place of the official one. It must hold that version.'),
  defaultRepo: z.string().optional().describe('A mirror of the official image: <defaultRepo>/opensearch:<version>.'),
  ...pullFields,
  serviceName: z
    .string()
    .max(63)
    .regex(/^[a-z]([-a-z0-9]*[a-z0-9])?$/)
    .optional()
    .describe("The client Service. Default: the cluster's name. It cannot change."),
  httpPort: z
    .int()
    .min(1024)
    .max(65535)
    .meta(
      validations(
        { rule: `self != ${TRANSPORT_PORT}`, message: `${TRANSPORT_PORT} is the transport port` },
        { rule: 'self == oldSelf', message: 'cannot change: clients and workers reach every node on one port' },
      ),
    )
    .default(9200)
    .describe('The port of the REST API. It cannot change.'),
  annotations: stringMap.optional().describe('Annotations for the Services.'),
  operatorClusterURL: z
    .string()
    .regex(/^([A-Za-z0-9]([-A-Za-z0-9.]*[A-Za-z0-9])?(:[0-9]{1,5})?)?$/)
    .optional()
    .describe('A host or host:port that workers use in place of the Services.'),
  additionalConfig: nodeSettings.optional().describe('Settings for opensearch.yml of every node.'),
  pluginsList: z
    .array(z.string().regex(/^[^-\s]\S*$/))
    .max(64)
    .optional()
    .describe('Plugins to install at each start of a pod: names, Maven coordinates or URLs.'),
  keystore: z.array(keystoreEntry).max(64).optional().describe('Secrets to load into the keystore of every node.'),
  additionalVolumes: z
    .array(additionalVolume)
    .max(64)
    .meta(keyedBy('name'))
    .optional()
    .describe('Extra volumes for every node.'),
  drainDataNodes: z
    .boolean()
    .optional()
    .describe('Before each restart, move off the node every shard that another can take.'),
  command: z.string().optional().describe("A shell command that starts the node, in place of the image's entry point."),
  opensearchHome: absolutePath.optional().describe('Where the image holds OpenSearch. Default: /usr/share/opensearch.'),
  serviceAccount: text
    .meta(nameOf('ServiceAccount'))
    .optional()
    .describe('The ServiceAccount of node pods. Its token is not mounted.'),
  podSecurityContext: embedded<k8s.V1PodSecurityContext>().optional().describe('Fields to override in node pods.'),
  securityContext: embedded<k8s.V1SecurityContext>().optional().describe('Fields to override in their containers.'),
  hostAliases: z.array(embedded<k8s.V1HostAlias>()).optional().describe('Entries for /etc/hosts, as in a pod.'),
  hostNetwork: z.boolean().optional().describe("Run nodes in the host's network, one on each Kubernetes node."),
  setVMMaxMapCount: z
    .boolean()
    .optional()
    .describe('Accepted and ignored: no container is privileged. Where the limit is low, nodes run without mmap.'),
  vendor: z.string().optional().describe('Accepted and ignored: the vendor is always OpenSearch.'),
  grpc: grpcSpec.optional().describe('The gRPC API.'),
  monitoring: monitoringSpec.optional().describe('Metrics for Prometheus.'),
  snapshotRepositories: snapshotRepositories.optional().describe('Snapshot repositories to register and verify.'),
});
