package agent

import (
	"context"
	"crypto/tls"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"windlass.dev/operators/kit/await"
	"windlass.dev/operators/kit/pki"
	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/protocol"
)

const (
	tick = 100 * time.Millisecond
	// maxTick is the most that the clock advances at once. An agent that was itself paused or starved
	// must not take that for the silence of others.
	maxTick = 3 * tick
)

// inbox collects what the API server and the peers have said.
type inbox struct {
	secret atomic.Pointer[secret]
	woken  chan struct{}

	mu       sync.Mutex
	elapsed  time.Duration
	lastRead time.Time
	state    contract.State
	// stateChanged is closed and replaced with each new state.
	stateChanged chan struct{}
	peers        map[int]peer
}

// secret is the content of the agents' Secret.
type secret struct {
	settings, authority []byte
	archiving, restore  []byte
	identity            pki.Pair
	tls                 *tls.Config
}

type peer struct {
	protocol.Peer
	said contract.Status
}

func newInbox(ctx context.Context) *inbox {
	// The clock starts above zero, which the protocol takes for never.
	i := &inbox{woken: make(chan struct{}, 1), elapsed: 1, lastRead: time.Now(), stateChanged: make(chan struct{}), peers: map[int]peer{}}
	go func() {
		for await.Pause(ctx, tick) {
			i.now()
			i.wake()
		}
	}()
	return i
}

func (i *inbox) now() time.Duration {
	i.mu.Lock()
	defer i.mu.Unlock()
	now := time.Now()
	i.elapsed += min(now.Sub(i.lastRead), maxTick)
	i.lastRead = now
	return i.elapsed
}

func (i *inbox) wake() {
	select {
	case i.woken <- struct{}{}:
	default:
	}
}

// sleep returns when there is news, or after a tick.
func (i *inbox) sleep() { <-i.woken }

// setState does nothing if overtaken is closed. The watch may then have brought a later state, and will not repeat it.
func (i *inbox) setState(state contract.State, overtaken <-chan struct{}) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if await.Closed(overtaken) {
		return
	}
	i.state = state
	close(i.stateChanged)
	i.stateChanged = make(chan struct{})
	i.wake()
}

// addresses returns where the instances listen, and a channel that closes when that may have changed.
func (i *inbox) addresses() (map[int]contract.Address, <-chan struct{}) {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.state.Addresses, i.stateChanged
}

func (i *inbox) address(instance int) contract.Address {
	addresses, _ := i.addresses()
	return addresses[instance]
}

func (i *inbox) hear(instance int, status contract.Status) {
	now := i.now()
	i.mu.Lock()
	defer i.mu.Unlock()
	i.peers[instance] = peer{Peer: protocol.Peer{Instance: instance, Report: status.Report, Heard: now}, said: status}
	i.wake()
}

func (i *inbox) refusedBy(instance int) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if known, ok := i.peers[instance]; ok && !known.Refused {
		known.Refused = true
		i.peers[instance] = known
		i.wake()
	}
}

func (i *inbox) peer(instance int) peer {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.peers[instance]
}

// world returns the part of the protocol's world that comes from outside the pod.
func (i *inbox) world() protocol.World {
	w := protocol.World{Now: i.now()}
	i.mu.Lock()
	defer i.mu.Unlock()
	w.Shared = i.state.Record
	for _, instance := range slices.Sorted(maps.Keys(i.peers)) {
		w.Peers = append(w.Peers, i.peers[instance].Peer)
	}
	return w
}

func (i *inbox) newestEpoch() int64 {
	w := i.world()
	epoch := w.Shared.Epoch
	for _, peer := range w.Peers {
		if peer.Report.Record.SystemID == w.Shared.SystemID {
			epoch = max(epoch, peer.Report.Record.Epoch)
		}
	}
	return epoch
}
