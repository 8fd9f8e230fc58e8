/** Turns what kustomize installs into what OLM installs: a strategy for the ClusterServiceVersion, and other objects. */
import type { V1Deployment, V1PolicyRule, V1Role, V1RoleBinding } from '@kubernetes/client-node';
import { cloneDeep, omit } from 'es-toolkit';
import { POLICY_KINDS } from '../../controller/manager/policies.ts';
import { digest } from '../../shared/digest.ts';
import { type Named, ofKind, toYaml } from './manifests.ts';

/** The operator's account, its roles and their bindings. OLM makes these itself, from the rules. */
function accessOf(objects: Named[], inOneNamespace: Named[]) {
  const bindings = ofKind<V1RoleBinding>(objects, 'RoleBinding', 'ClusterRoleBinding').filter(({ subjects }) =>
    subjects?.some(({ kind }) => kind === 'ServiceAccount'),
  );
  const roles = ofKind<V1Role>(objects, 'Role', 'ClusterRole').filter(({ kind, metadata }) =>
    bindings.some(({ roleRef }) => roleRef.kind === kind && roleRef.name === metadata.name),
  );
  // OLM grants `permissions` in the namespaces that are watched, so they are those of the single-namespace installation.
  const namespaced = ofKind(inOneNamespace, 'Role').map(({ metadata }) => metadata.name);
  const rulesOf = (isNamespaced: boolean) =>
    roles
      .filter(({ metadata }) => namespaced.includes(metadata.name) === isNamespaced)
      .flatMap(({ rules = [] }) => rules);
  return {
    objects: [...ofKind(objects, 'ServiceAccount'), ...bindings, ...roles],
    namespaceRules: rulesOf(true),
    clusterRules: rulesOf(false),
  };
}

/** A server-side apply names the object that it creates, so these rules reach no policy but ours. */
const policyRules = (policies: Named[]): V1PolicyRule[] => [
  ...POLICY_KINDS.map(({ kind, plural }) => ({
    apiGroups: ['admissionregistration.k8s.io'],
    resources: [plural],
    resourceNames: ofKind(policies, kind).map(({ metadata }) => metadata.name),
    verbs: ['create', 'patch'],
  })),
  // Whoever writes a policy must be able to read its parameters, which for the namespace's policy are ServiceAccounts.
  { apiGroups: [''], resources: ['serviceaccounts'], verbs: ['get', 'list'] },
];

function adapted(original: V1Deployment & Named, policiesName: string) {
  const { metadata, spec } = cloneDeep(original);
  const pod = spec?.template.spec;
  const [controller] = pod?.containers ?? [];
  if (!pod || !controller) throw new Error('The Deployment has no container.');
  const { image, imagePullPolicy, resources, securityContext, args = [], env = [] } = controller;
  const fieldRef = { fieldPath: "metadata.annotations['olm.targetNamespaces']" };
  controller.env = [...env, { name: 'TARGET_NAMESPACES', valueFrom: { fieldRef } }];
  controller.args = [...args, '--namespaces=$(TARGET_NAMESPACES)'];
  pod.volumes = [...(pod.volumes ?? []), { name: 'policies', configMap: { name: policiesName } }];
  pod.initContainers = [
    {
      name: 'policies',
      ...{ image, imagePullPolicy, resources, securityContext },
      args: ['--apply-policies=/etc/policies/policies.yaml'],
      volumeMounts: [{ name: 'policies', mountPath: '/etc/policies', readOnly: true }],
    },
  ];
  return { name: metadata.name, label: metadata.labels, spec };
}

export function installOf(objects: Named[], inOneNamespace: Named[]) {
  const access = accessOf(objects, inOneNamespace);
  const policies = ofKind(objects, ...POLICY_KINDS.map(({ kind }) => kind));
  // The name follows the content, so that a new version's pod cannot mount the policies of the old one.
  const policiesMap = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: `opensearch-operator-policies-${digest(policies)}` },
    data: { 'policies.yaml': toYaml(policies) },
  };
  const deployments = ofKind<V1Deployment>(objects, 'Deployment');
  const serviceAccountName = ofKind(objects, 'ServiceAccount')[0]?.metadata.name;
  const replaced = [...access.objects, ...policies, ...deployments, ...ofKind(objects, 'Namespace')];
  const others = objects
    .filter((object) => !replaced.includes(object))
    .map((object) => ({ ...object, metadata: omit(object.metadata, ['namespace']) }));
  return {
    strategy: {
      permissions: [{ serviceAccountName, rules: access.namespaceRules }],
      clusterPermissions: [{ serviceAccountName, rules: [...access.clusterRules, ...policyRules(policies)] }],
      deployments: deployments.map((deployment) => adapted(deployment, policiesMap.metadata.name)),
    },
    others: [...others, policiesMap],
  };
}
