apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  # Argo CD takes a wildcard for the kind only under this key.
  resource.customizations: |
    "opensearch-operator.io/*":
      health.lua: |
        local status = obj.status or {}
        if status.observedGeneration ~= obj.metadata.generation then
          return { status = "Progressing", message = "The operator has not seen the latest spec yet." }
        end

        local conditions = { Ready = {}, Reconciling = {}, Stalled = {} }
        for _, condition in ipairs(status.conditions or {}) do
          conditions[condition.type] = condition
        end

        if conditions.Stalled.status == "True" then
          return { status = "Degraded", message = conditions.Stalled.message }
        end
        if conditions.Ready.reason == "WritesBlocked" then
          return { status = "Degraded", message = conditions.Ready.message }
        end
        if status.phase == "Paused" or status.phase == "Hibernated" then
          return { status = "Suspended", message = conditions.Reconciling.message }
        end
        if conditions.Ready.status == "True" then
          return { status = "Healthy", message = conditions.Ready.message }
        end
        return { status = "Progressing", message = conditions.Ready.message or "" }
