// Package standalone tests the packages of `make dist` from outside the checkout: each component installs, works,
// upgrades and uninstalls alone, and then all run together from the plain manifests.
// It has a throwaway cluster, since on the usual one even the other components' CRDs could hide a dependency.
package standalone
