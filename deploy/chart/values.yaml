# Generated from deploy/packaging/ by `npm run generate`.
# With "namespace", the operator watches only the namespace of the release, and has no ClusterRole.
scope: "cluster"
# The parts that this release installs.
install:
  # The CRDs, the admission policies and the roles for users. Only one release may have them.
  definitions: true
  # The operator's roles and their bindings, which take a cluster administrator.
  rbac: true
  # The Deployment, with its ServiceAccount, config, Service and budget.
  controller: true
# By default, the chart runs the images that were released with it.
images:
  # A mirror that holds the images "controller" and "worker". Their tags and digests are kept.
  registry: ""
  # Another image for the controller, with its tag or digest.
  controller: ""
  # Another image for the Jobs, with its tag or digest.
  worker: ""
# The controller's config.yaml. It may have these settings:
#   namespaces: <array>
#   controllers: <array>
#   services: <array>
#   clusterDomain: <string>
#   readNodes: true
#   openShift: false
#   log:
#     format: "text"
#     level: "info"
#   worker:
#     imagePullPolicy: "IfNotPresent"
#     imagePullSecrets: <array>
#     resources:
#       requests:
#         cpu: <value>
#         memory: <value>
#       limits:
#         cpu: <value>
#         memory: <value>
#       claims: <array>
#     nodeSelector: <object>
#     tolerations: <array>
#     affinity: <object>
#     priorityClassName: <string,number,boolean>
#     labels: <object>
#     annotations: <object>
#   jobs:
#     perSecond: 5
#     burst: 20
#   rollouts:
#     maxConcurrent: <integer>
#     holdAfterRollbacks: <integer>
#   concurrency: 16
#   resyncSeconds: 1800
#   leaseSeconds: 15
#   healthPort: 8081
#   api:
#     enabled: true
#     port: 8443
#     names: []
#     tlsSecret: <string>
config: {}
# The controller's pods. It may have these fields:
#   imagePullPolicy: <string>
#   imagePullSecrets: <array>
#   resources:
#     requests:
#       cpu: <value>
#       memory: <value>
#     limits:
#       cpu: <value>
#       memory: <value>
#     claims: <array>
#   nodeSelector: <object>
#   tolerations: <array>
#   affinity: <object>
#   priorityClassName: <string,number,boolean>
#   labels: <object>
#   annotations: <object>
#   replicas: <integer>
#   topologySpreadConstraints: <array>
controller: {}
# A ServiceMonitor, alerts and a Grafana dashboard for the operator's own metrics.
monitoring:
  # It needs the Prometheus Operator's CRDs.
  enabled: false
  # The labels by which your Prometheus selects monitors and rules.
  labels: {}
  # Where your team reads the troubleshooting page. Each alert links to its own entry there.
  runbookUrl: "docs/troubleshooting.md"
# Extra labels for every object of the release.
labels: {}
