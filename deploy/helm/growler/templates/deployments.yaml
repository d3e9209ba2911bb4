{{- range $service := list "catalog" "vendor" "compactor" }}
{{- $it := list $ $service }}
{{- $values := get $.Values $service }}
{{- $meshed := $.Values.istio.enabled }}
{{- $scheme := ternary "HTTP" "HTTPS" $meshed }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "growler.metadataOf" $it | nindent 2 }}
  {{- with ($values.serviceAccount).annotations }}
  annotations: {{ toJson . }}
  {{- end }}
automountServiceAccountToken: false
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "growler.metadataOf" $it | nindent 2 }}
spec:
  {{- if not $values.autoscaling.enabled }}
  replicas: {{ $values.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      {{- include "growler.selectorOf" $it | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "growler.selectorOf" $it | nindent 8 }}
        {{- /* A sidecar that came unasked would stand between the services and their own TLS. */}}
        sidecar.istio.io/inject: {{ quote $meshed }}
        {{- with $values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- $annotations := dict "prometheus.io/scrape" "true" "prometheus.io/port" "8090" "prometheus.io/scheme" (lower $scheme) }}
      {{- if $meshed }}
      {{- /* A native sidecar starts before the service, and stops after it. */}}
      {{- $_ := set $annotations "sidecar.istio.io/nativeSidecar" "true" }}
      {{- end }}
      annotations:
        {{- mergeOverwrite $annotations ($values.podAnnotations | default dict) | toYaml | nindent 8 }}
    spec:
      {{- include "growler.podOf" $it | nindent 6 }}
      terminationGracePeriodSeconds: {{ add $.Values.preStopSeconds 20 }}
      topologySpreadConstraints:
        {{- with $values.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "growler.selectorOf" $it | nindent 14 }}
        {{- end }}
      containers:
        - name: {{ $service }}
          {{- include "growler.container" $ | nindent 10 }}
          command: [/usr/bin/growler-{{ $service }}]
          args:
            {{- include "growler.argumentsOf" $it | nindent 12 }}
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            {{- if not $meshed }}
            - name: GROWLER_SERVICE_TOKEN
              valueFrom:
                secretKeyRef: {name: {{ include "growler.serviceTokenSecret" $ | quote }}, key: token}
            {{- end }}
            {{- with $values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- with $values.envFrom }}
          envFrom: {{ toJson . }}
          {{- end }}
          ports:
            - {name: http, containerPort: 8090}
            - {name: grpc, containerPort: {{ include "growler.grpcPortOf" $it }}}
          {{- /* Over HTTP, since the kubelet's gRPC probe cannot speak TLS. */}}
          startupProbe:
            httpGet: {path: /healthz, port: http, scheme: {{ $scheme }}}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: http, scheme: {{ $scheme }}}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http, scheme: {{ $scheme }}}
            periodSeconds: 3
            timeoutSeconds: 3
          lifecycle:
            preStop:
              sleep: {seconds: {{ $.Values.preStopSeconds }}}
          resources: {{ $values.resources | default dict | toJson }}
          volumeMounts:
            {{- if not $meshed }}
            - {name: tls, mountPath: /run/growler/tls, readOnly: true}
            {{- end }}
            {{- if eq $service "vendor" }}
            - {name: sealing, mountPath: /run/growler/sealing, readOnly: true}
            {{- end }}
            {{- with $values.volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        {{- if not $meshed }}
        - name: tls
          secret:
            secretName: {{ get $.Values.tls.existingSecrets $service | default (include "growler.nameOf" (list $ (printf "%s-tls" $service))) | quote }}
            defaultMode: 288 {{- /* 0440 */}}
        {{- end }}
        {{- if eq $service "vendor" }}
        - name: sealing
          secret:
            secretName: {{ include "growler.sealingKeySecret" $ | quote }}
            items: [{key: sealing.key, path: sealing.key}]
            defaultMode: 288
        {{- end }}
        {{- with $values.volumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}
