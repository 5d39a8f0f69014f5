apiVersion: v2
name: library
description: The Windlass operator for Books, Loans and Greetings.
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
dependencies:
  - {name: common, version: 0.1.0}
