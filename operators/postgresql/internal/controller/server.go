package controller

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/children"
	"windlass.dev/operators/kit/pki"
	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/inspect"
	"windlass.dev/operators/postgresql/internal/protocol"
)

// server is what one pass knows about a Postgresql.
type server struct {
	*databasev1.Postgresql
	authority pki.Authority
	// settings and login are the digests that agents and SQL show once they are up to date.
	settings, login string
	// hasAccount says that the agents' ServiceAccount is ours, so that pods may run as it.
	hasAccount bool
	// hasOrders says that the agents' Secret is up to date.
	hasOrders bool

	state *corev1.ConfigMap
	contract.State
	// instances are those that the record involves or that still have a pod or a claim, in order.
	instances      []instance
	awaitingProbes bool
	// image is what pods should run, and dataImage what the claims record.
	image, dataImage image

	backups []*databasev1.Backup
	archive archiving
	restore restoring
	// recheckAfter asks for a pass that no change will prompt.
	recheckAfter time.Duration
}

// instance is one pod and its volume. Either may be missing.
type instance struct {
	number int
	name   string
	pod    *corev1.Pod
	claim  *corev1.PersistentVolumeClaim
	// probed says that Result is from this pod.
	probed bool
	inspect.Result
}

// observe reads the record, the pods and the claims, and collects what the probes last found.
func (r *reconciler) observe(ctx context.Context, s *server) error {
	if err := r.ensureState(ctx, s); err != nil {
		return err
	}
	targets := map[int]inspect.Target{}
	var all []inspect.Target
	for index, name := range s.Names().Instances() {
		pod, podErr := children.Cached[corev1.Pod](ctx, r.Writer, s.Postgresql, name)
		claim, err := children.Cached[corev1.PersistentVolumeClaim](ctx, r.Writer, s.Postgresql, name)
		if err := errors.Join(podErr, err); err != nil {
			return err
		}
		i := instance{number: index + 1, name: name, pod: pod, claim: claim}
		if i.pod != nil || i.claim != nil || s.Record.Involves(i.number) {
			s.instances = append(s.instances, i)
		}
		if address := s.Addresses[i.number]; i.pod != nil && address.PodUID == string(i.pod.UID) && s.authority.Cert != nil {
			targets[i.number] = inspect.Target{
				Namespace: s.Namespace, Pod: name, Address: address, ServerName: s.Names().ReadWrite(), User: s.user(),
				AuthorityCert: string(s.authority.Cert), AuthorityKey: string(s.authority.Key),
			}
			all = append(all, targets[i.number])
		}
	}
	key := client.ObjectKeyFromObject(s.Postgresql)
	results := r.probes.Sync(key, all...)
	for index := range s.instances {
		i := &s.instances[index]
		target, asked := targets[i.number]
		i.Result, i.probed = results[target]
		s.awaitingProbes = s.awaitingProbes || asked && !i.probed
		if i.probed && i.Agent.Epoch < s.Record.Epoch {
			r.probes.Poke(key)
		}
	}
	return nil
}

// primary returns the instance that answers queries and takes clients as the primary, if one does.
func (s *server) primary() *instance {
	for index := range s.instances {
		if i := &s.instances[index]; s.healthy(i) && !i.SQL.Standby {
			return i
		}
	}
	return nil
}

// healthy reports whether an instance does its job in the current epoch, by its own SQL and its agent's word.
func (s *server) healthy(i *instance) bool {
	if !i.answers() || !i.Agent.Serving || i.Agent.Epoch != s.Record.Epoch || i.pod.DeletionTimestamp != nil {
		return false
	}
	return i.Agent.Leads && !i.SQL.Standby || i.SQL.Standby && i.SQL.Receiving
}

// user is the applications' role, or "" until a restore has found it.
func (s *server) user() string {
	switch {
	case s.Spec.DefaultUser != "" || s.Spec.DefaultUserAlias != "":
		return s.Spec.User()
	case s.Spec.Restore != nil && !s.Record.Founded():
		return ""
	}
	return cmp.Or(s.Record.Origin.User, s.Spec.User())
}

// unreachable reports whether the server exists, but this pass could not give its agents their orders.
func (s *server) unreachable() bool { return s.UID != "" && s.DeletionTimestamp == nil && !s.hasOrders }

// recheck asks for a pass within a time, unless that is 0.
func (s *server) recheck(after time.Duration) {
	if after > 0 && (s.recheckAfter == 0 || after < s.recheckAfter) {
		s.recheckAfter = after
	}
}

func (i *instance) answers() bool { return i.probed && i.SQLError == "" }

func (s *server) wanted(i *instance) bool { return slices.Contains(s.Record.Wanted, i.number) }

func (s *server) member(i *instance) bool { return slices.Contains(s.Record.Members, i.Agent.Member) }

func (s *server) instance(number int) *instance {
	for index := range s.instances {
		if s.instances[index].number == number {
			return &s.instances[index]
		}
	}
	return &instance{number: number, name: s.Names().Instance(number)}
}

func (s *server) requesting() bool { return s.Record.Request != protocol.Request{} }
