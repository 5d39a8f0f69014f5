package browse

import "time"

// A page ends at the first of these, and so may be shorter than its limit, or empty, as Kubernetes allows.
const (
	maxItems  = 2000
	maxBlocks = 2000
	maxBytes  = 8 << 20
	// maxCoins counts inputs and outputs. Each input costs a call, and each output some memory.
	maxCoins = 20000
	maxTime  = 5 * time.Second
)

// budget is what a page may still cost.
type budget struct {
	items, blocks, bytes, coins int
	until                       time.Time
	late                        bool
}

func newBudget(limit int64) budget {
	if limit <= 0 || limit > maxItems {
		limit = maxItems
	}
	return budget{items: int(limit), blocks: maxBlocks, bytes: maxBytes, coins: maxCoins, until: time.Now().Add(maxTime)}
}

func (b *budget) spent() bool { return b.late || min(b.items, b.blocks, b.bytes, b.coins) <= 0 }

// checkTime is called only after some progress, or a slow node would yield empty pages for ever.
func (b *budget) checkTime() { b.late = time.Now().After(b.until) }
