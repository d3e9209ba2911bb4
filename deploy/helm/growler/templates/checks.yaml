{{/* What values.schema.json cannot say, or cannot say clearly. This renders nothing. */}}
{{- if not (regexMatch "(?i)^(s3[an]?|gs|gcs|abfss?|wasbs?)://[^/]" (trim .Values.store)) }}
{{- fail "set `store` to a bucket and a prefix, such as s3://bucket/lake, gs://… or abfss://…: pods cannot share a folder" }}
{{- end }}
{{- if not .Values.image.repository }}
{{- fail "set `image.repository` to where you pushed the image that deploy/Containerfile builds" }}
{{- end }}
{{- if gt (len (include "growler.name" .)) 49 }}
{{- fail (printf "choose a shorter name for the release: `%s` is over 49 characters" (include "growler.name" .)) }}
{{- end }}

{{- $certificates := values .Values.tls.existingSecrets | compact | len }}
{{- if has $certificates (list 1 2) }}
{{- fail "give `tls.existingSecrets` for the catalog, the vendor and the compactor, or for none" }}
{{- end }}
{{- if and .Values.istio.enabled (or $certificates .Values.tls.dnsNames .Values.serviceToken.existingSecret) }}
{{- fail "with `istio.enabled`, the mesh encrypts and identifies the services: remove `tls` and `serviceToken`" }}
{{- end }}
{{- if and $certificates .Values.tls.dnsNames }}
{{- fail "`tls.dnsNames` is for the chart's own certificates: put the names in those of `tls.existingSecrets`" }}
{{- end }}

{{- $own := list "store" "auth" "listen" "port" "grpc-port" "catalog-address" "vendor-address" "peers" "sealing-key" "tls-cert" "tls-key" "tls-ca" "trusted-proxies" "identity-header" "service-ids" }}
{{- range $service := list "catalog" "vendor" "compactor" }}
{{- $values := get $.Values $service }}
{{- range keys $values.settings }}
{{- if has . $own }}
{{- fail (printf "remove `%s.settings.%s`: the chart sets that flag itself" $service .) }}
{{- end }}
{{- end }}
{{- if $values.autoscaling.enabled }}
{{- if gt (int $values.autoscaling.minReplicas) (int $values.autoscaling.maxReplicas) }}
{{- fail (printf "`%s.autoscaling.minReplicas` is above its `maxReplicas`" $service) }}
{{- end }}
{{- if not (dig "resources" "requests" "cpu" "" $values) }}
{{- fail (printf "`%s.autoscaling` needs `%s.resources.requests.cpu`" $service $service) }}
{{- end }}
{{- end }}
{{- range keys ($values.podLabels | default dict) }}
{{- if regexMatch "^(app\\.kubernetes\\.io/(name|instance|component)|sidecar\\.istio\\.io/inject)$" . }}
{{- fail (printf "remove `%s` from `%s.podLabels`: the chart sets that label itself" . $service) }}
{{- end }}
{{- end }}
{{- if ne $service "vendor" }}
{{- range $values.env }}
{{- if regexMatch "^(AWS|AZURE|GOOGLE|CLOUDSDK|ALIBABA|OSS|IDENTITY)_|^KRB5" .name }}
{{- fail (printf "move %s from `%s.env` to `vendor.env`: only the vendor has a cloud identity" .name $service) }}
{{- end }}
{{- end }}
{{- range list (include "growler.sealingKeySecret" $) (include "growler.adminSecret" $) }}
{{- if contains (toJson .) (toJson (pick $values "env" "volumes")) }}
{{- fail (printf "the secret %s must not reach the %s: remove it from `%s.env` and `%s.volumes`" . $service $service $service) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
