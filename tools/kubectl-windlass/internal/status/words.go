package status

import (
	"fmt"
	"slices"
	"strings"
	"time"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
)

// Count returns "1 block" or "2 blocks".
func Count(number int32, noun string) string {
	if number != 1 {
		noun += "s"
	}
	return fmt.Sprint(number, " ", noun)
}

// Nodes writes ordinals as btc partition takes them, as in 0-2,5.
func Nodes(set bitcoinv1.NodeSet) string {
	var runs []string
	for rest := slices.Sorted(slices.Values(set)); len(rest) > 0; {
		length := 1
		for length < len(rest) && rest[length] == rest[length-1]+1 {
			length++
		}
		if length < 3 {
			runs, rest = append(runs, fmt.Sprint(rest[0])), rest[1:]
		} else {
			runs, rest = append(runs, fmt.Sprintf("%d-%d", rest[0], rest[length-1])), rest[length:]
		}
	}
	return strings.Join(runs, ",")
}

// Groups writes a partition, as in 0,1 | 2-4.
func Groups(groups bitcoinv1.Groups) string {
	var parts []string
	for _, group := range groups {
		parts = append(parts, Nodes(group))
	}
	return strings.Join(parts, " | ")
}

// Moment writes a time as pg restore takes it.
func Moment(at time.Time) string { return at.UTC().Format(time.RFC3339) }

func size(bytes int64) string {
	if bytes < 1024 {
		return fmt.Sprint(bytes, " B")
	}
	value, units := float64(bytes)/1024, "KMGTPE"
	for value >= 1024 {
		value, units = value/1024, units[1:]
	}
	return fmt.Sprintf("%s %ciB", strings.TrimSuffix(fmt.Sprintf("%.1f", value), ".0"), units[0])
}

func shortHash(hash string) string { return fmt.Sprintf("%.12s", hash) }
