{{- if .Values.networkPolicy.enabled }}
{{- $callers := dict "catalog" (list "catalog" "vendor" "compactor") "vendor" (list "catalog" "compactor") }}
{{- range $service := list "catalog" "vendor" "compactor" }}
{{- $it := list $ $service }}
{{- $grpc := include "growler.grpcPortOf" $it }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "growler.metadataOf" $it | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "growler.selectorOf" $it | nindent 6 }}
  policyTypes: [Ingress{{ if ne $service "vendor" }}, Egress{{ end }}]
  {{- /* A rule with an empty `from` would admit everyone, so an empty list leaves its rule out. */}}
  ingress:
    {{- with get $callers $service }}
    - ports: [{port: {{ $grpc }}}]
      from:
        {{- range . }}
        - podSelector:
            matchLabels:
              {{- include "growler.selectorOf" (list $ .) | nindent 14 }}
        {{- end }}
    {{- with $.Values.networkPolicy.clients }}
    - ports: [{port: {{ $grpc }}}{{ if eq $service "catalog" }}, {port: 8090}{{ end }}]
      from: {{ toJson . }}
    {{- end }}
    {{- end }}
    {{- with $.Values.networkPolicy.scrapers }}
    {{- /* Istio's agent serves the pod's metrics at 15020. */}}
    - ports: [{port: 8090}{{ if $.Values.istio.enabled }}, {port: 15020}{{ end }}]
      from: {{ toJson . }}
    {{- end }}
  {{- if ne $service "vendor" }}
  egress:
    {{- /* A node's resolver may have an address among the metadata networks. */}}
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - to:
        - namespaceSelector: {}
        {{- range $all := list "0.0.0.0/0" "::/0" }}
        - ipBlock:
            cidr: {{ quote $all }}
            except:
              {{- range $.Values.networkPolicy.metadataNetworks }}
              {{- if eq (contains ":" .) (contains ":" $all) }}
              - {{ quote . }}
              {{- end }}
              {{- end }}
        {{- end }}
  {{- end }}
{{- end }}
{{- end }}
