//go:build !linux

package postgres

func adoptOrphans() {}
