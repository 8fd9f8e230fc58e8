/** Lets a preview take what depends on Secrets from the stored revisions, instead of reading the Secrets. */
import { compact, isEqual, isPlainObject, omit, pick, union } from 'es-toolkit';
import type { Cluster } from '../../../shared/api/cluster/resource.ts';
import { securityEnabled } from '../../../shared/api/cluster/security-spec.ts';
import type { ClusterSpec } from '../../../shared/api/cluster/spec.ts';
import { hasStatus, type Kubernetes } from '../../../shared/kubernetes/api.ts';
import { secrets } from '../../../shared/kubernetes/kinds.ts';
import { fingerprintKeyName } from '../../../shared/names.ts';
import type { DesiredJob } from '../../../shared/planning/model.ts';
import type { FromSecrets } from '../../cluster/desired.ts';
import { withKey } from '../../cluster/fingerprints.ts';
import type { Link } from '../../remotes/links.ts';
import { reloads } from '../../security/mounts.ts';
import { UNSECURED } from '../../security/secure.ts';
import { dataDigest, followedKey } from '../../workloads/render/followed.ts';
import { renderRevision, type Revision } from '../../workloads/render/revision.ts';
import { secretProblems } from './named-secrets.ts';
import { changesCallers, changesTrust } from './remotes.ts';

/** The fields whose change restarts the nodes, whatever the Secrets hold. The hosts do so only without hot reload. */
function restartFields(cluster: Cluster) {
  const { transport, http } = cluster.spec.security.tls ?? {};
  return {
    perNode: transport?.perNode ?? false,
    enableHotReload: reloads(cluster),
    nodesDn: union(transport?.nodesDn ?? [], []).sort(),
    adminDn: union(transport?.adminDn ?? [], http?.adminDn ?? []).sort(),
    hosts: cluster.spec.expose?.api?.hosts?.toSorted() ?? [],
  };
}

const certificateFields = ({ security }: ClusterSpec) => [security.tls, security.config?.adminSecret];
const accountFields = ({ security }: ClusterSpec) => omit(security.config ?? {}, ['adminSecret', 'updateJob']);

const loginFields = (spec: ClusterSpec | undefined) => [spec?.security.login ?? {}, spec?.security.audit];

/** Stands for the Job whose real key and input come from the security state. */
const SECURITY_JOB: DesiredJob = {
  lane: 'security',
  key: 'preview',
  call: { operation: 'security', input: { file: '', stamp: 'preview' } },
};

const CERTIFICATES_JOB: DesiredJob = {
  lane: 'certificates',
  key: 'preview',
  call: { operation: 'certificates', input: { file: '', stamp: 'preview', nodes: [], waitSeconds: 1 } },
};

/** `revisions` are the stored ones, the latest last, and `before` is the spec that the operator is following now. */
export function withoutSecrets(
  kubernetes: Kubernetes,
  revisions: Revision[],
  before: ClusterSpec | undefined,
  unknown: (what: string) => void,
  links: Link[] = [],
): FromSecrets {
  const asked = revisions.at(-1)?.asked ?? {};
  const known = isPlainObject(asked.followed) ? asked.followed : {};

  function restartKeyOf(cluster: Cluster) {
    if (!before) {
      const { tls, config } = cluster.spec.security;
      if (JSON.stringify([tls, config]).includes('"name"'))
        unknown('Whether the Secrets in spec.security can be used.');
      return asked.security;
    }
    if (!isEqual(certificateFields(before), certificateFields(cluster.spec))) {
      unknown(
        'What the edit of spec.security does to certificates, which are in Secrets. Nodes may restart more often than shown: whenever the trusted subjects change, and without hot reload at each stage of a rotation.',
      );
    }
    if (!isEqual(accountFields(before), accountFields(cluster.spec))) {
      unknown('Whether the Secrets in spec.security.config can be used. A security Job applies them, with no restart.');
    }
    const [was, is] = [restartFields({ ...cluster, spec: before }), restartFields(cluster)];
    const { generate, secret } = cluster.spec.security.tls?.http ?? {};
    const restartsForHosts = !is.enableHotReload && (generate || !secret?.name);
    const ofTls = (Object.keys(is) as (keyof typeof is)[]).filter(
      (field) => !isEqual(was[field], is[field]) && (field !== 'hosts' || restartsForHosts),
    );
    const hasHadCallers = isPlainObject(asked.security) && 'callers' in asked.security;
    const isFirstCaller = !hasHadCallers && !!cluster.spec.allowRemoteClusters?.length;
    const edited = compact([
      ...ofTls,
      changesCallers(cluster, before) && (isFirstCaller || !is.enableHotReload) && 'allowRemoteClusters',
      changesTrust(cluster, before, links) &&
        !is.enableHotReload &&
        !changesCallers(cluster, before) &&
        'remoteClusters',
    ]);
    return edited.length > 0 ? { ...(asked.security as object), ...pick(is, ofTls), edited } : asked.security;
  }

  return {
    async secure(context, cluster) {
      if (!securityEnabled(cluster.spec.security)) return UNSECURED;
      const node = { ...UNSECURED.node, enabled: true, restartKey: restartKeyOf(cluster) };
      const { oidc, ldap } = cluster.spec.security.login ?? {};
      const { login: was } = before?.security ?? {};
      if ((oidc && !isEqual(oidc, was?.oidc)) || (ldap && !isEqual(ldap, was?.ldap)))
        unknown('Whether the providers of spec.security.login answer. The condition LoginFailing will say if not.');
      const jobs = compact([
        before && changesTrust(cluster, before, links) && CERTIFICATES_JOB,
        (!isEqual(loginFields(before), loginFields(cluster.spec)) || changesCallers(cluster, before)) && SECURITY_JOB,
      ]);
      return { ...UNSECURED, node, jobs, problems: await secretProblems(context, cluster) };
    },
    async fingerprint(_context, cluster, wanted, object) {
      const plain = dataDigest(cluster, object, wanted.keys);
      if (wanted.kind !== 'Secret') return plain;
      const stored: unknown = known[followedKey(wanted)];
      // Only a Secret in the user's file comes with data, and the cluster's HMAC key is read only to compare it.
      if (!object.data || typeof stored !== 'string') return typeof stored === 'string' ? stored : 'not read';
      const ref = { name: fingerprintKeyName(cluster.name), namespace: cluster.namespace };
      const key = await kubernetes.get(secrets, ref).catch((error: unknown) => {
        if (!hasStatus(error, 403)) throw error;
        unknown(
          `Whether Secret "${wanted.name}" changes: you may not read Secret "${ref.name}". It is taken to change.`,
        );
      });
      return key ? withKey(key, plain) : plain;
    },
    findLinks: () => links,
    migrateFingerprints: () => Promise.resolve(),
    // Prefer the operator's stored revision: the plugin's lacks what comes from Secrets, and its version may differ.
    renderRevision(...args) {
      const ours = renderRevision(...args);
      return revisions.findLast(({ id, specDigest = id }) => specDigest === ours.specDigest) ?? ours;
    },
  };
}
