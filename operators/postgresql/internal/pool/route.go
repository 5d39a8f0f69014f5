package pool

import (
	"io"
	"maps"
	"net/netip"
	"slices"
	"time"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/protocol"
)

// instance is one whose stream is open.
type instance struct {
	contract.Status
	server netip.AddrPort
	reply  io.Writer
}

func (i instance) hung() bool { return i.Server.Hung >= protocol.HangLimit }

// route returns where new transactions should go, in order. With nowhere, they should wait.
func route(service databasev1.PooledService, instances []instance) (hosts []netip.AddrPort) {
	for _, i := range instances {
		superseded := slices.ContainsFunc(instances, func(other instance) bool {
			return other.Record.SystemID == i.Record.SystemID && other.Record.Epoch > i.Record.Epoch
		})
		// Not Serving, which a primary drops as soon as its pod is deleted, with its last checkpoint still to come.
		serves := i.Admitting && i.Leads(i.Record.Epoch) && !superseded
		if service == databasev1.PoolReadOnly {
			serves = i.Serving && i.Server.Mode == protocol.Standby
		}
		if serves && !i.Draining && !i.hung() {
			hosts = append(hosts, i.server)
		}
	}
	slices.SortFunc(hosts, netip.AddrPort.Compare)
	// PgBouncer has one port for a list of hosts. In pods, all have the same.
	return slices.DeleteFunc(slices.Clone(hosts), func(host netip.AddrPort) bool { return host.Port() != hosts[0].Port() })
}

// silenceLimit is how long an instance may go unheard before its transactions are given up. A stream can break by itself.
const silenceLimit = 3 * time.Second

// liveness holds the servers that may still answer, and when each was last heard.
type liveness map[netip.AddrPort]time.Time

func (l liveness) update(instances []instance, now time.Time) {
	maps.DeleteFunc(l, func(_ netip.AddrPort, heard time.Time) bool { return now.Sub(heard) >= silenceLimit })
	for _, i := range instances {
		if l[i.server] = now; i.hung() {
			delete(l, i.server)
		}
	}
}
