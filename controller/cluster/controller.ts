import { clusters } from '../../shared/cluster/resource.ts';
import * as kinds from '../../shared/kubernetes/kinds.ts';
import type { Controller } from '../manager/context.ts';
import { attachments } from './attachments.ts';
import { reconcile } from './reconcile.ts';

export const clusterController: Controller = {
  name: 'clusters',
  kind: clusters,
  owns: [
    kinds.budgets,
    kinds.claims,
    kinds.configMaps,
    kinds.deployments,
    kinds.jobs,
    kinds.networkPolicies,
    kinds.pods,
    kinds.roleBindings,
    kinds.roles,
    kinds.secrets,
    kinds.serviceAccounts,
    kinds.services,
    kinds.statefulSets,
  ],
  follows: [kinds.configMaps, kinds.secrets],
  attachments,
  reconcile,
};
