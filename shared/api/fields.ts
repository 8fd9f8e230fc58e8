import type * as k8s from '@kubernetes/client-node';
import * as z from 'zod';
import type { Plain } from '../kubernetes/api.ts';
import { nameOf } from './references.ts';

/** A Kubernetes type that the operator passes on unchanged. The API server validates it when the pod is created. */
export const embedded = <T>() => z.looseObject({}) as unknown as z.ZodType<Plain<T>>;

export const scalar = z.union([z.string(), z.number(), z.boolean()]);

/** Accepts any scalar as text, because YAML reads an unquoted `1234` or `true` as a number or a boolean. */
export const text = scalar.transform(String);
export const stringMap = z.record(z.string(), text);

/** Like `text`, but with a required format. The API server checks the format only of values written as strings. */
export const textLike = (form: z.ZodString) => z.union([form, z.number(), z.boolean()]).transform(String).pipe(form);

export const labelMap = z.record(
  z.string(),
  textLike(
    z
      .string()
      .max(63)
      .regex(/^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$/),
  ),
);

export const dnsLabel = z
  .string()
  .max(63)
  .regex(/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/);

export const objectName = z
  .string()
  .max(253)
  .regex(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/);

export const secretName = objectName.meta(nameOf('Secret'));
export const clusterName = objectName.meta(nameOf('OpenSearchCluster'));

export const absolutePath = z
  .string()
  .max(1024)
  .regex(/^\/.+$/);

/** A Kubernetes quantity of bytes. The suffix `m` is not allowed, because `512m` is half a byte and always a typo. */
export const SIZE = /^[0-9]+(\.[0-9]+)?([KMGTPE]i|[kMGTPE]|[eE][0-9]+)?$/;

const amounts = z.looseObject({
  cpu: z
    .union([z.string().regex(/^[0-9]*\.?[0-9]+m?$/), z.number()])
    .transform(String)
    .optional()
    .describe('Cores, such as 2 or 500m.'),
  memory: z
    .union([z.string().regex(SIZE), z.int()])
    .transform(String)
    .optional()
    .describe('Memory, such as 4Gi.'),
});

export const resources = z.object({
  requests: amounts.optional().describe('What the scheduler reserves.'),
  limits: amounts.optional().describe('What the container may not exceed.'),
  claims: z.array(z.looseObject({})).optional().describe('Dynamic resource claims, as in a container.'),
}) as unknown as z.ZodType<Plain<k8s.V1ResourceRequirements>>;

/** The fields that node pods and worker pods have in common. */
export const placementFields = {
  nodeSelector: stringMap.optional().describe('Labels that a Kubernetes node must have to run these pods.'),
  tolerations: z.array(embedded<k8s.V1Toleration>()).optional().describe('Tolerations, as in a pod.'),
  affinity: embedded<k8s.V1Affinity>().optional().describe('Affinity, as in a pod.'),
  priorityClassName: text.meta(nameOf('PriorityClass')).optional().describe('The PriorityClass of the pods.'),
  labels: labelMap.optional().describe("Extra labels for the pods. They cannot replace the operator's own."),
  annotations: stringMap.optional().describe('Extra annotations for the pods.'),
};

export const pullFields = {
  imagePullPolicy: z.enum(['Always', 'IfNotPresent', 'Never']).optional().describe('When to pull the image.'),
  imagePullSecrets: z
    .array(z.object({ name: secretName.describe('The name of the Secret.') }))
    .optional()
    .describe('Secrets for pulling the image.'),
};

/** A field of `opensearch.org/v1` that is accepted, has no effect, and is reported in a warning. */
export const ignoredObject = (why: string) => z.looseObject({}).optional().describe(`Accepted and ignored: ${why}`);
