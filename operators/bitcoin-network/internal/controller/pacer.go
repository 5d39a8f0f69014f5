package controller

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

const pacePerNode = 3 * time.Millisecond

// pacer spaces a network's passes by its size. Each node's news asks for a pass, and a pass and its status write
// cover every node, so without this the work would grow with the square of the nodes.
type pacer struct {
	mu   sync.Mutex
	next map[types.NamespacedName]time.Time
}

// admit returns how long a pass must wait, or 0 if it may run.
func (p *pacer) admit(network types.NamespacedName, nodes int32, now time.Time) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if wait := p.next[network].Sub(now); wait > 0 {
		return wait
	}
	if p.next == nil {
		p.next = map[types.NamespacedName]time.Time{}
	}
	p.next[network] = now.Add(time.Duration(nodes) * pacePerNode)
	return 0
}

func (p *pacer) forget(network types.NamespacedName) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.next, network)
}
