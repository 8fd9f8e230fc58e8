export const GROUP = 'opensearch-operator.io';
export const API_VERSION = `${GROUP}/v1`;

/** The operator's field manager, and the value of the `managed-by` label. */
export const OPERATOR = 'opensearch-job-operator';

export const labels = {
  managedBy: 'app.kubernetes.io/managed-by',
  cluster: `${GROUP}/cluster`,
  /** On node pods, their StatefulSets and their claims. Worker pods never carry it. */
  pool: `${GROUP}/pool`,
  revision: `${GROUP}/revision`,
  /** `"true"` on pods that may be elected cluster manager. */
  manager: `${GROUP}/manager`,
  /** `"true"` on pods that the client Service sends requests to. */
  client: `${GROUP}/client`,
  /** `"true"` on the objects and pods of Dashboards. */
  dashboards: `${GROUP}/dashboards`,
  /** On the objects of `spec.expose`: `api` or `dashboards`. */
  exposes: `${GROUP}/exposes`,
  /** On Jobs, their pods and their ConfigMaps. */
  operation: `${GROUP}/operation`,
  /** `"true"` on the workers' ServiceAccount of a cluster in the operator's own namespace. An admission policy reads it. */
  inOperatorNamespace: `${GROUP}/in-operator-namespace`,
  /** On a resource that the HTTP API created: a digest of the caller and their `Idempotency-Key`. */
  idempotencyKey: `${GROUP}/idempotency-key`,
} as const;

export const annotations = {
  /** On an object that the operator manages: a digest of what it last applied. */
  applied: `${GROUP}/applied`,
  /** Beside `applied`: a digest of the object as the API server stored it, if that differs. */
  accepted: `${GROUP}/accepted`,
  /** Beside the label `idempotencyKey`: a digest of the request that created the resource. */
  createdBy: `${GROUP}/created-by-request`,
  /** On a resource that the HTTP API changed: `<key>:<request>` digests of the latest changes that had a key. */
  changedBy: `${GROUP}/changed-by-requests`,
  /** On a snapshot, restore or operation: its UID when the operator first saw it. Another UID means a restored copy. */
  requestUid: `${GROUP}/request-uid`,
  /** On a rehearsal's copy and its claim: the name of the OpenSearchOperation, a slash, and its UID. */
  rehearsal: `${GROUP}/rehearsal`,
  /** On an OpensearchIndex, by the user: the value that its reason `DataLost` names. */
  acceptDataLoss: `${GROUP}/accept-data-loss`,
  /** On the operator's Lease: the leader's version and the time of each part's last report, as JSON. */
  leaderReport: `${GROUP}/leader-report`,
  /** On a claim: the cluster whose data it holds. */
  clusterUuid: `${GROUP}/cluster-uuid`,
  /** On a claim: the highest version that has opened it. */
  version: `${GROUP}/version`,
  /** On a claim: which of `data` and `manager` its nodes have been. */
  roles: `${GROUP}/roles`,
  /** On a claim whose nodes last ran without security, so that no Secret counts as lost when security is turned on. */
  unsecured: `${GROUP}/unsecured`,
  /** On a claim: its pool's `diskSize` in bytes, as of the last time that the claim was large enough. */
  diskSize: `${GROUP}/disk-size`,
  /** On a node pod and its template: the `RevisionInfo` of its revision, as JSON. */
  traits: `${GROUP}/traits`,
  /** On a claim that was kept when its node left: it does not count toward the pool's size. */
  retired: `${GROUP}/retired`,
  /** On a hibernating StatefulSet: the number of nodes to wake. */
  sleepingNodes: `${GROUP}/sleeping-nodes`,
  /** Changed on an object to fail any write that was prepared against its earlier resourceVersion. */
  fence: `${GROUP}/fence`,
  /** On a Job: the Kubernetes nodes that its pod avoids because they had stopped renewing their Leases. */
  avoidedNodes: `${GROUP}/avoided-nodes`,
  /** On a node pod: the zone of the Kubernetes node that it runs on. */
  zone: `${GROUP}/zone`,
  /** On a node pod that cannot reload certificates: the earliest expiry of the certificates that it started with. */
  certificateExpiry: `${GROUP}/certificate-expiry`,
  /** On the nodes' Secret: since when it has held each of its latest certificates, as JSON. */
  served: `${GROUP}/served`,
  /** On a node pod: a digest of the security settings that it started with. */
  securityRevision: `${GROUP}/security-revision`,
  /** On a node pod: the `spec.security.audit` that it started with. */
  audit: `${GROUP}/audit`,
  /** On a node pod: `"true"` if it started with the setting that `spec.allowRemoteClusters` needs. */
  dynamicSubjects: `${GROUP}/dynamic-subjects`,
  /** On an observer's pod: changed so that the kubelet refreshes the providers' file at once. */
  securityStamp: `${GROUP}/security-stamp`,
  /** On a node pod: changed so that the kubelet refreshes the certificates' volume at once. */
  certificatesStamp: `${GROUP}/certificates-stamp`,
  /** On the Deployment of Dashboards: its version, image and plugins, as JSON. */
  release: `${GROUP}/release`,
  /** On a pod of Dashboards: a digest of the settings and files that it started with. */
  inputs: `${GROUP}/inputs`,
  /** On a Service of `spec.expose`: the unwatched kinds that may have an object of its name, recorded before they do. */
  proxyKinds: `${GROUP}/proxy-kinds`,
  /** On a cluster, by the user: a time. Retention no longer keeps earlier backups for data that later ones lack. */
  acceptCollapse: `${GROUP}/accept-collapse`,
  /** On a cluster, by the user: each new value replaces the generated CA. */
  rotateCa: `${GROUP}/rotate-ca`,
  /**
   * On an OpensearchUser, by the user: each new value replaces its generated password. On a connection Secret whose
   * password is generated: the value that this password answers, which may be empty.
   */
  rotatePassword: `${GROUP}/rotate-password`,
  /** On a connection Secret: its own name, a slash, and the name of its user in OpenSearch. */
  connection: `${GROUP}/connection`,
  /** On the Secret with the security state: the next time at which a renewal or rotation step is due. */
  renewAt: `${GROUP}/renew-at`,
  /** On the same Secret, by the certificates service: the `renewAt` time that has been reached. */
  renewalRequested: `${GROUP}/renewal-requested`,
} as const;

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

export const clusterLabels = (cluster: string) => ({ [labels.managedBy]: OPERATOR, [labels.cluster]: cluster });

/** Dashboards pods have no pool or operation label, so no selector mistakes them for nodes or workers. */
export const dashboardsLabels = (cluster: string) => ({ ...clusterLabels(cluster), [labels.dashboards]: 'true' });

export const NODE_CONTAINER = 'opensearch';

/** Tells a pod's init container, and the controller, which label of its Kubernetes node names the zone. */
export const ZONE_LABEL_VARIABLE = 'ZONE_LABEL';
export const WORKER_CONTAINER = 'worker';
export const DATA_VOLUME = 'data';

export const statefulSetName = (cluster: string, pool: string) => `${cluster}-${pool}`;
export const nodeName = (cluster: string, pool: string, ordinal: number) => `${cluster}-${pool}-${ordinal}`;
export const claimName = (node: string, volume = DATA_VOLUME) => `${volume}-${node}`;
export const revisionName = (cluster: string, pool: string, revision: string) => `${cluster}-${pool}-${revision}`;
export const discoveryServiceName = (cluster: string) => `${cluster}-discovery`;
export const poolServiceName = (service: string, pool: string) => `${service}-${pool}`;
export const dashboardsName = (clusterOrService: string) => `${clusterOrService}-dashboards`;
export const dashboardsConfigName = (cluster: string) => `${dashboardsName(cluster)}-config`;
export const monitorName = (cluster: string) => `${cluster}-monitor`;
export const budgetName = (cluster: string) => `${cluster}-pdb`;
export const poolBudgetName = (cluster: string, pool: string) => `${cluster}-${pool}-pdb`;

/** The ServiceAccount, Role and RoleBinding of a cluster's workers. */
export const workerName = (cluster: string) => `${cluster}-worker`;

/** The ConfigMap whose key `INITIAL_MANAGERS` lists the first managers, with commas, until the cluster has formed. */
export const bootstrapName = (cluster: string) => `${cluster}-bootstrap`;
export const INITIAL_MANAGERS = 'initial-managers';

/** The ConfigMap with a copy of `status.record.undo`, while that is not empty. */
export const undoName = (cluster: string) => `${cluster}-undo`;

/** The ConfigMap with a copy of `status.record.hosts`, while that is not empty. */
export const hostsName = (cluster: string) => `${cluster}-hosts`;

/** Keeps a hostPath pod from being scheduled until the operator has said which Kubernetes node has its data. */
export const HOST_GATE = `${GROUP}/host`;

/** The Secret with the key under which the user's Secrets are fingerprinted. */
export const fingerprintKeyName = (cluster: string) => `${cluster}-fingerprint-key`;

/** The Secret that records an adoption until it is complete. */
export const adoptionName = (cluster: string) => `${cluster}-adoption`;

/** The ConfigMap with the last valid spec. The operator uses it to finish work in progress after an invalid edit. */
export const acceptedSpecName = (cluster: string) => `${cluster}-accepted-spec`;

/** The Secret with the current batch of declared objects, and the directory in which the Job mounts it. */
export const objectsSecretName = (cluster: string) => `${cluster}-objects-order`;
export const OBJECTS_DIRECTORY = '/etc/operator-objects';

/** The Secret with the passwords that the operator has generated for declared users. */
export const userPasswordsName = (cluster: string) => `${cluster}-user-passwords`;

/** The beginning of the names of a standby's staged copies. Those of a data stream's indices keep their own names. */
export const STAGED_PREFIX = '.operator-standby-';

/** The ConfigMap with the CAs that clients should trust. */
export const caConfigMapName = (cluster: string) => `${cluster}-ca`;

/** On a resource whose object is to be deleted with it. `deploy/release-finalizers` knows the name too. */
export const OBJECT_FINALIZER = `${GROUP}/object`;
