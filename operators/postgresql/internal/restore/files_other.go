//go:build !linux

package restore

import "os"

func reserve(*os.File, int64) {}

func startWriteback(*os.File, int64, int64) {}
