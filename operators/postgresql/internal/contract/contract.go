// Package contract is what the operator and the agents exchange. Agents outlive an operator's upgrade,
// so fields are only ever added.
package contract

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/pki"
	"windlass.dev/operators/postgresql/internal/protocol"
)

// The roles that log in with a client certificate of the same name.
const (
	OperatorRole    = "windlass_operator"
	ReplicationRole = "windlass_replication"
	PoolerRole      = "windlass_pooler"
)

// The ports of a database pod.
const (
	PostgresPort = 5432
	AgentPort    = 7432
	HealthPort   = 7433
)

// PortName names PostgreSQL's port in pods, Services and EndpointSlices.
const PortName = "postgresql"

// The keys of the agents' Secret, besides tls.crt and tls.key.
const (
	SettingsKey  = "settings"
	AuthorityKey = "ca.crt"
)

// EpochAnnotation holds the system identifier and the epoch of the last primary that wrote an EndpointSlice or a role label.
const EpochAnnotation = "database.windlass.dev/epoch"

// Settings is the part of the spec that agents carry out.
type Settings struct {
	User string `json:"user"`
	// Verifier is the SCRAM form of the user's password. Without one, the password stays as it is.
	Verifier    string                  `json:"verifier,omitempty"`
	Parameters  map[string]string       `json:"parameters,omitempty"`
	VolumeBytes int64                   `json:"volumeBytes"`
	AccessRules []databasev1.AccessRule `json:"accessRules,omitempty"`
}

// Disk is the state of an instance's volume, in bytes.
type Disk struct {
	Total int64 `json:"total"`
	Free  int64 `json:"free"`
	// Low is set when it is nearly full, and ReadOnly on a primary that takes no writes for lack of room.
	Low      bool `json:"low,omitempty"`
	ReadOnly bool `json:"readOnly,omitempty"`
}

// Digest identifies encoded settings.
func Digest(encoded []byte) string {
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:8])
}

// Status is what an agent streams to its peers and the operator, as one JSON value after another.
type Status struct {
	protocol.Report
	// Serving is set on a primary that the read-write Service leads to, and on a standby that keeps up.
	Serving bool `json:"serving,omitempty"`
	// Activity says what the agent is doing or waiting for, and Failure why its last action failed.
	Activity string `json:"activity,omitempty"`
	Failure  string `json:"failure,omitempty"`
	// Settings is the Digest of the settings last taken up, and Refusal why their parameters were not.
	Settings       string `json:"settings,omitempty"`
	Refusal        string `json:"refusal,omitempty"`
	PendingRestart bool   `json:"pendingRestart,omitempty"`
	// Upkeep is why slots, roles or a reload keep failing.
	Upkeep string `json:"upkeep,omitempty"`
	// Raised says that a standby keeps higher limits until its primary has lowered them.
	Raised bool `json:"raised,omitempty"`
	// Accepted is the last good parameters while others are refused, for a standby that has none of its own.
	Accepted map[string]string `json:"accepted,omitempty"`
	Disk     Disk              `json:"disk,omitzero"`
	// Draining asks poolers to pause, because the server is about to stop.
	Draining bool `json:"draining,omitempty"`
	// Slots is the oldest WAL that a primary keeps for each instance.
	Slots map[int]protocol.LSN `json:"slots,omitempty"`
	// Archive is set on a primary that archives, and Restore on an instance that is to restore.
	Archive ArchiveReport `json:"archive,omitzero"`
	Restore RestoreReport `json:"restore,omitzero"`
}

// Address is where an instance listens. Agents publish their own, so they find each other with the operator down.
type Address struct {
	PodUID       string `json:"podUID"`
	IP           string `json:"ip"`
	PostgresPort int    `json:"postgresPort"`
	AgentPort    int    `json:"agentPort"`
}

// RecordKey is the key of the state ConfigMap that holds the protocol's record.
const RecordKey = "record"

// AddressKey is the key of the state ConfigMap that holds an instance's address.
func AddressKey(instance int) string { return "address-" + strconv.Itoa(instance) }

// State is the content of the state ConfigMap.
type State struct {
	Record    protocol.Record
	Addresses map[int]Address
	Upgrade   Upgrade
}

// ReadState decodes the state ConfigMap.
func ReadState(configMap *corev1.ConfigMap) (State, error) {
	state := State{Addresses: map[int]Address{}}
	for key, value := range configMap.Data {
		var address Address
		if instance, err := strconv.Atoi(strings.TrimPrefix(key, "address-")); err == nil && json.Unmarshal([]byte(value), &address) == nil {
			state.Addresses[instance] = address
		}
	}
	_ = json.Unmarshal([]byte(configMap.Data[UpgradeKey]), &state.Upgrade) // There seldom is one.
	err := json.Unmarshal([]byte(configMap.Data[RecordKey]), &state.Record)
	if r := state.Record; err != nil || r.Founded() && (len(r.Forks) == 0 || len(r.Members) == 0) {
		return State{}, fmt.Errorf("ConfigMap %s holds no valid record; delete it, and it is rebuilt from the volumes", configMap.Name)
	}
	return state, nil
}

// Encode returns the JSON of one of this package's values, none of which can fail to encode.
func Encode[T protocol.Record | Address | Settings | Status | Archiving | Restore | RestoreOrder | Upgrade | UpgradeResult](value T) []byte {
	encoded, _ := json.Marshal(value)
	return encoded
}

// Rounded keeps a figure's five leading bits, so that a report of it changes only when it has moved by some percent.
func Rounded(figure int64) int64 {
	drop := max(bits.Len64(uint64(figure))-5, 0)
	return figure >> drop << drop
}

// OperatorTLS signs a client certificate for the operator, which is never stored.
func OperatorTLS(stored pki.Pair, serverName string) (*tls.Config, error) {
	now := time.Now()
	authority, err := pki.EnsureAuthority(stored, "", now)
	if err != nil {
		return nil, err
	}
	identity, err := authority.EnsureLeaf(pki.Pair{}, pki.Identity{CommonName: OperatorRole}, now)
	if err != nil {
		return nil, err
	}
	return MutualTLS(authority.Cert, identity, serverName)
}

// MutualTLS trusts the holders of a certificate from one server's authority, as a client and as a server.
// Each server has its own authority, so a pod that took over another's address is not mistaken for it.
func MutualTLS(authority []byte, identity pki.Pair, serverName string) (*tls.Config, error) {
	certificate, err := identity.TLS()
	pool := pki.Pool(authority)
	return &tls.Config{
		MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{certificate}, ServerName: serverName,
		RootCAs: pool, ClientCAs: pool, ClientAuth: tls.RequireAndVerifyClientCert,
	}, err
}
