// Package standalone shows that each component installs, works, upgrades and uninstalls alone.
// It has a throwaway cluster, since on the usual one even the other components' CRDs could hide a dependency.
package standalone
