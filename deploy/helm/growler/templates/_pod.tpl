{{/* Kubernetes expands $(NAME) in an argument, and a value must stay as it was given. */}}
{{- define "growler.argument" -}}
{{ . | replace "$" "$$" | toJson }}
{{- end }}

{{/* What the install job shares with the services. */}}
{{- define "growler.podOf" -}}
{{- $ := first . -}}
serviceAccountName: {{ include "growler.nameOf" . }}
automountServiceAccountToken: false
{{- /* A service named growler-… would give variables that read as Growler's settings. */}}
enableServiceLinks: false
{{- $restricted := dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault") }}
securityContext: {{ merge $restricted ($.Values.podSecurityContext | default dict) | toJson }}
{{- with $.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- with pick (get $.Values (last .)) "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "growler.container" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{- define "growler.argumentsOf" -}}
{{- $ := first . }}
{{- $service := last . -}}
- {{ include "growler.argument" (printf "--store=%s" (trim $.Values.store)) }}
- --auth
- {{ printf "--listen=%s" ($.Values.listen | replace "podIP" "$(POD_IP)") | quote }}
- --port=8090
- --grpc-port={{ include "growler.grpcPortOf" . }}
{{- range without (list "catalog" "vendor") $service }}
- --{{ . }}-address={{ include "growler.hostOf" (list $ .) }}:{{ include "growler.grpcPortOf" (list $ .) }}
{{- end }}
{{- if eq $service "catalog" }}
- --peers={{ include "growler.hostOf" (list $ "peers") }}:8091
{{- else if eq $service "vendor" }}
- --sealing-key=/run/growler/sealing/sealing.key
{{- end }}
{{- if $.Values.istio.enabled }}
{{- $ids := list }}
{{- range list "catalog" "vendor" "compactor" }}
{{- $ids = append $ids (printf "spiffe://%s" (include "growler.principalOf" (list $ .))) }}
{{- end }}
{{- /* The addresses from which Istio's sidecar connects to its own pod. */}}
- --trusted-proxies=127.0.0.6,::6
- --service-ids={{ join "," $ids }}
{{- else }}
- --tls-cert=/run/growler/tls/tls.crt
- --tls-key=/run/growler/tls/tls.key
- --tls-ca=/run/growler/tls/ca.crt
{{- end }}
{{- range $name, $value := (get $.Values $service).settings }}
{{- if not (kindIs "bool" $value) }}
- {{ include "growler.argument" (printf "--%s=%s" $name (join "," $value)) }}
{{- else if $value }}
- --{{ $name }}
{{- end }}
{{- end }}
{{- end }}
