import type * as k8s from '@kubernetes/client-node';
import type { Kind, Plain, Resource } from './api.ts';

export type Claim = Plain<k8s.V1PersistentVolumeClaim>;
export type ConfigMap = Plain<k8s.V1ConfigMap>;
export type Deployment = Plain<k8s.V1Deployment>;
export type Event = Plain<k8s.CoreV1Event>;
export type Job = Plain<k8s.V1Job>;
export type Lease = Plain<k8s.V1Lease>;
export type NetworkPolicy = Plain<k8s.V1NetworkPolicy>;
export type Node = Plain<k8s.V1Node>;
export type PersistentVolume = Plain<k8s.V1PersistentVolume>;
export type Pod = Plain<k8s.V1Pod>;
export type Budget = Plain<k8s.V1PodDisruptionBudget>;
export type Role = Plain<k8s.V1Role>;
export type RoleBinding = Plain<k8s.V1RoleBinding>;
export type Secret = Plain<k8s.V1Secret>;
export type Service = Plain<k8s.V1Service>;
export type ServiceAccount = Plain<k8s.V1ServiceAccount>;
export type StatefulSet = Plain<k8s.V1StatefulSet>;
export type StorageClass = Plain<k8s.V1StorageClass>;

export type Container = Plain<k8s.V1Container>;
export type OwnerReference = Plain<k8s.V1OwnerReference>;
export type PodTemplate = Plain<k8s.V1PodTemplateSpec>;
export type Volume = Plain<k8s.V1Volume>;
export type VolumeMount = Plain<k8s.V1VolumeMount>;

export const defineKind = <T extends Resource>(apiVersion: string, kind: string, plural: string): Kind<T> => ({
  apiVersion,
  kind,
  plural,
});

export const budgets = defineKind<Budget>('policy/v1', 'PodDisruptionBudget', 'poddisruptionbudgets');
export const claims = defineKind<Claim>('v1', 'PersistentVolumeClaim', 'persistentvolumeclaims');
export const configMaps = defineKind<ConfigMap>('v1', 'ConfigMap', 'configmaps');
export const deployments = defineKind<Deployment>('apps/v1', 'Deployment', 'deployments');
export const events = defineKind<Event>('v1', 'Event', 'events');
export const jobs = defineKind<Job>('batch/v1', 'Job', 'jobs');
export const leases = defineKind<Lease>('coordination.k8s.io/v1', 'Lease', 'leases');
export const networkPolicies = defineKind<NetworkPolicy>('networking.k8s.io/v1', 'NetworkPolicy', 'networkpolicies');
export const nodes = defineKind<Node>('v1', 'Node', 'nodes');
export const persistentVolumes = defineKind<PersistentVolume>('v1', 'PersistentVolume', 'persistentvolumes');
export const pods = defineKind<Pod>('v1', 'Pod', 'pods');
export const roleBindings = defineKind<RoleBinding>('rbac.authorization.k8s.io/v1', 'RoleBinding', 'rolebindings');
export const roles = defineKind<Role>('rbac.authorization.k8s.io/v1', 'Role', 'roles');
export const secrets = defineKind<Secret>('v1', 'Secret', 'secrets');
export const serviceAccounts = defineKind<ServiceAccount>('v1', 'ServiceAccount', 'serviceaccounts');
export const serviceMonitors = defineKind<Resource>('monitoring.coreos.com/v1', 'ServiceMonitor', 'servicemonitors');
export const services = defineKind<Service>('v1', 'Service', 'services');
export const statefulSets = defineKind<StatefulSet>('apps/v1', 'StatefulSet', 'statefulsets');
export const storageClasses = defineKind<StorageClass>('storage.k8s.io/v1', 'StorageClass', 'storageclasses');
