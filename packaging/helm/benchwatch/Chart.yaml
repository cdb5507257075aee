apiVersion: v2
name: benchwatch
description: Tells a GPU cluster when a machine got slower or started computing wrong answers
type: application
version: 0.1.0
appVersion: "0.1.0"
# From this version on, a pod's token names its node, and admission policies are stable.
kubeVersion: ">=1.30.0-0"
keywords: [gpu, benchmark, monitoring]
