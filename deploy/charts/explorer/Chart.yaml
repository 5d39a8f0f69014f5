apiVersion: v2
name: explorer
description: Serves the blocks and transactions of BitcoinNetworks through the Kubernetes API.
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
dependencies:
  - {name: common, version: 0.1.0}
