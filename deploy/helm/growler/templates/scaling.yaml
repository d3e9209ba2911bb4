{{- range $service := list "catalog" "vendor" "compactor" }}
{{- $it := list $ $service }}
{{- $values := get $.Values $service }}
{{- if $values.autoscaling.enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "growler.metadataOf" $it | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "growler.nameOf" $it }}}
  minReplicas: {{ $values.autoscaling.minReplicas }}
  maxReplicas: {{ $values.autoscaling.maxReplicas }}
  metrics:
    {{- /* Of the container, so that a sidecar does not count. */}}
    - type: ContainerResource
      containerResource:
        name: cpu
        container: {{ $service }}
        target: {type: Utilization, averageUtilization: {{ $values.autoscaling.cpuPercent }}}
{{- end }}
{{- if $values.disruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "growler.metadataOf" $it | nindent 2 }}
spec:
  maxUnavailable: {{ $values.disruptionBudget.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "growler.selectorOf" $it | nindent 6 }}
{{- end }}
{{- end }}
