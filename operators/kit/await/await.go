// Package await has the small waits that the standard library lacks.
package await

import (
	"context"
	"time"
)

// Pause waits for the duration, and reports whether ctx outlasted it.
func Pause(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}

// Closed reports, without waiting, whether the channel is closed.
func Closed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}
