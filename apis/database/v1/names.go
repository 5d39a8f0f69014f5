package v1

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
)

// MaxInstances is the most instances that a server can have. They are numbered from 1.
const MaxInstances = 9

const (
	// PostgresqlLabel and Operator are the app.kubernetes.io/name and managed-by labels of a Postgresql's children.
	PostgresqlLabel, Operator = "postgresql", "postgresql-operator"
	// RoleLabel holds the Role of a database pod.
	RoleLabel = "windlass.dev/role"
	// SwitchoverAnnotation asks for a switchover to the pod that it names, or to "any".
	SwitchoverAnnotation = "database.windlass.dev/switchover-to"
	// ForcePromotionAnnotation makes the pod that it names the primary, whatever commits that loses.
	ForcePromotionAnnotation = "database.windlass.dev/promote-and-lose-commits"
)

// The reasons that clients act on: that of Ready once every pod has stopped, and that of the Event for an annotation.
const ReasonHibernated, ReasonRequestRefused = "Hibernated", "RequestRefused"

// The containers of database, upgrade and pooler pods.
const PostgresContainer, PgBouncerContainer, InstallContainer, ExportContainer = "postgres", "pgbouncer", "install-agent", "export-old"

// ServerName is the name of a Postgresql, from which the names of its children derive. No suffix is the
// end of another, here or in any Windlass kind, so the names of two resources never collide.
type ServerName string

// Names returns the source of the children's names.
func (p *Postgresql) Names() ServerName { return ServerName(p.Name) }

// ReadWrite names the primary's Service and its EndpointSlice.
func (n ServerName) ReadWrite() string { return string(n) + "-rw" }

// ReadOnly names the standbys' Service.
func (n ServerName) ReadOnly() string { return string(n) + "-ro" }

// App names the Secret for applications.
func (n ServerName) App() string { return string(n) + "-app" }

// Authority names the Secret of the server's certificate authority.
func (n ServerName) Authority() string { return string(n) + "-pg-ca" }

// Agent names the agents' Secret, ServiceAccount, Role and RoleBinding.
func (n ServerName) Agent() string { return string(n) + "-pg-agent" }

// State names the ConfigMap that records which instance is the primary.
func (n ServerName) State() string { return string(n) + "-pg-state" }

// Budget names the PodDisruptionBudget.
func (n ServerName) Budget() string { return string(n) + "-pg" }

// Upgrade names the pod of a major upgrade.
func (n ServerName) Upgrade() string { return string(n) + "-pg-upgrade" }

// Instance names an instance's pod and volume claim.
func (n ServerName) Instance(number int) string { return string(n) + "-pg-" + strconv.Itoa(number) }

// Instances returns the name of every instance that the server could have.
func (n ServerName) Instances() []string {
	names := make([]string, MaxInstances)
	for i := range names {
		names[i] = n.Instance(i + 1)
	}
	return names
}

// Pods returns the name of every pod that the server could have.
func (n ServerName) Pods() []string { return append(n.Instances(), n.Upgrade()) }

// SecretName names the Secret of the role's login.
func (r *DatabaseRole) SecretName() string { return r.Name + "-role" }

// PoolerName is the name of a Pooler.
type PoolerName string

// Child names each of a Pooler's children: its Service, Deployment, Secret, budget, account and rights.
func (n PoolerName) Child() string { return string(n) + "-pool" }

// Child names each of its children.
func (p *Pooler) Child() string { return PoolerName(p.Name).Child() }

// Scratch names the scratch server. It is the same in every run, so that a cloud identity can be bound to its pods.
// The digest keeps apart the names that are cut or respelt alike.
func (d *RestoreDrill) Scratch() ServerName {
	digest := sha256.Sum256([]byte(d.Name))
	return ServerName(fmt.Sprintf("drill-%.31s-%x", strings.ReplaceAll(d.Name, ".", "-"), digest[:6]))
}
