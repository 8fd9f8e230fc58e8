# Generated from deploy/packaging/ by `npm run generate`.
apiVersion: v2
name: opensearch-job-operator
description: A Kubernetes operator for OpenSearch in which every operation is a Job
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
