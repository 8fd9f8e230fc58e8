/**
 * The kinds that configure a proxy. None is watched: an installation may lack its CRD or the right to read it, and a
 * cluster that exposes nothing should cost neither memory nor requests.
 */
import type * as k8s from '@kubernetes/client-node';
import type { Kind, Plain, Resource } from '../../../shared/kubernetes/api.ts';
import { defineKind } from '../../../shared/kubernetes/kinds.ts';

export type Ingress = Plain<k8s.V1Ingress>;

/** What one Gateway says about a route or a policy. */
export interface Verdict {
  parentRef?: { name: string; namespace?: string; sectionName?: string };
  conditions?: Plain<k8s.V1Condition>[];
}

export interface Custom extends Resource {
  spec?: object;
  status?: { parents?: Verdict[]; ancestors?: Verdict[] };
}

const GATEWAY_API = 'gateway.networking.k8s.io/v1';

export const ingresses = defineKind<Ingress>('networking.k8s.io/v1', 'Ingress', 'ingresses');
export const serversTransports = defineKind<Custom>('traefik.io/v1alpha1', 'ServersTransport', 'serverstransports');
export const httpRoutes = defineKind<Custom>(GATEWAY_API, 'HTTPRoute', 'httproutes');
export const backendTlsPolicies = defineKind<Custom>(GATEWAY_API, 'BackendTLSPolicy', 'backendtlspolicies');

export const PROXY_KINDS: Kind<Resource>[] = [ingresses, serversTransports, httpRoutes, backendTlsPolicies];
