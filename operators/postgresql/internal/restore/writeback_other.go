//go:build !linux

package restore

import "os"

func startWriteback(*os.File, int64, int64) {}
