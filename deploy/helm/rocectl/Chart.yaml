apiVersion: v2
name: rocectl
description: RoCE counters, settings and findings of every node, for Prometheus
type: application
version: 0.1.0
appVersion: latest
