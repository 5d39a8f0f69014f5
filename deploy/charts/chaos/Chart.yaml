apiVersion: v2
name: chaos
description: The Windlass operator for Monkeys, which evict pods.
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
dependencies:
  - {name: common, version: 0.1.0}
