{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "rocectl.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ merge (include "rocectl.labels" . | fromYaml) .Values.podMonitor.labels | toJson }}
spec:
  selector:
    matchLabels: {{- include "rocectl.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - {{ merge (dict "port" "metrics") .Values.podMonitor.endpoint | toJson }}
{{- end }}
