{{- if not (or .Values.istio.enabled .Values.tls.existingSecrets.catalog) }}
{{- $days := 3650 }}
{{- $authority := dict }}
{{- with (lookup "v1" "Secret" .Release.Namespace (include "growler.nameOf" (list . "ca"))).data }}
{{- $authority = buildCustomCert (get . "tls.crt") (get . "tls.key") }}
{{- else }}
{{- $authority = genCA (include "growler.nameOf" (list . "ca")) $days }}
{{- end }}
---
# No pod mounts this. It is kept so that an upgrade can issue certificates that clients trust.
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata:
  {{- include "growler.metadataOf" (list . "ca") | nindent 2 }}
data:
  tls.crt: {{ b64enc $authority.Cert }}
  tls.key: {{ b64enc $authority.Key }}
---
# For clients, who need no right to read secrets.
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "growler.metadataOf" (list . "ca") | nindent 2 }}
data:
  ca.crt: {{ toJson $authority.Cert }}

{{- range $service := list "catalog" "vendor" "compactor" }}
{{- $it := list $ $service }}
{{- $name := include "growler.nameOf" $it }}
{{- $host := include "growler.hostOf" $it }}
{{- $hosts := list $name (trimSuffix ".svc" $host) $host (printf "%s.cluster.local" $host) "localhost" }}
{{- if eq $service "catalog" }}
{{- $hosts = append $hosts (include "growler.hostOf" (list $ "peers")) }}
{{- end }}
{{- if ne $service "compactor" }}
{{- $hosts = concat $hosts $.Values.tls.dnsNames }}
{{- end }}
{{- $inputs := list $hosts $authority.Cert | toJson | sha256sum }}
{{- $existing := lookup "v1" "Secret" $.Release.Namespace (printf "%s-tls" $name) }}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata:
  {{- include "growler.metadataOf" (list $ (printf "%s-tls" $service)) | nindent 2 }}
  annotations:
    checksum/names-and-authority: {{ quote $inputs }}
data:
  {{- if eq $inputs (dig "metadata" "annotations" "checksum/names-and-authority" "" $existing) }}
  {{- toYaml $existing.data | nindent 2 }}
  {{- else }}
  {{- $issued := genSignedCert $service (list "127.0.0.1") $hosts $days $authority }}
  ca.crt: {{ b64enc $authority.Cert }}
  tls.crt: {{ b64enc $issued.Cert }}
  tls.key: {{ b64enc $issued.Key }}
  {{- end }}
{{- end }}
{{- end }}
