# Each target is a script under tools/. docs/development.md has the details.

# Only the command line names a cluster or an image, never a variable left over in the environment.
COMPONENT :=
IMG :=
CONTEXT :=
ARCH :=
VERSION :=
REGISTRY :=
ARGS :=
export CONTEXT ARCH

.NOTPARALLEL:
.PHONY: help up down test e2e soak bench clonetest lint generate dist env run push deploy undeploy

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9]+:.*## / {printf "  make %-9s %s\n", $$1, $$2}' Makefile

up: ## Create the kind cluster, install every component, and wait for the samples
	@tools/up

down: ## Remove the kind cluster
	@tools/cluster down
	@tools/kubeconfig remove

test: ## Run unit and integration tests; needs no Docker [COMPONENT= ARGS=]
	@tools/test '$(COMPONENT)' $(ARGS)

e2e: ## Deploy through tilt ci and run the e2e features on kind [ARGS=]
	@tools/e2e $(ARGS)

soak: ## Run random faults and a saturation test against PostgreSQL on kind [ARGS=]
	@tools/long-run soak $(ARGS)

bench: ## Run the benchmarks on kind; PostgreSQL's needs CloudNativePG installed there [ARGS=]
	@tools/long-run bench $(ARGS)

clonetest: ## Replace the kind cluster with one that make up builds from a fresh clone of HEAD
	@tools/clone-test

lint: ## Run the linters, and check that generated files are current [ARGS= GOVULNDB=]
	@tools/lint $(ARGS)

generate: ## Write deep-copy code, CRDs and roles from the markers [COMPONENT=]
	@tools/generate $(COMPONENT)

dist: ## Build charts, images, manifests and the plugin under dist/ [VERSION= REGISTRY= ARCH= ARGS=]
	@tools/dist '$(VERSION)' '$(REGISTRY)' $(ARGS)

env: ## Print shell settings for the tools and the cluster: eval "$(make -s env)"
	@tools/install kind helm tilt
	@tools/env

run: ## Run an operator on this machine: COMPONENT= [CONTEXT= IMG= ARGS=]
	@tools/run '$(COMPONENT)' '$(IMG)' $(ARGS)

push: ## Build and publish a component's image: COMPONENT= IMG= [ARCH=]
	@tools/push '$(COMPONENT)' '$(IMG)'

deploy: ## Install a component: COMPONENT= [CONTEXT= IMG= ARGS=]
	@tools/deploy '$(COMPONENT)' '$(IMG)' $(ARGS)

undeploy: ## Uninstall a component, and keep its resources and data: COMPONENT= [CONTEXT=]
	@tools/undeploy '$(COMPONENT)'
