package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/children"
	"windlass.dev/operators/kit/outcome"
)

// claim is one resource's claim to a name in PostgreSQL, during one pass.
type claim struct {
	*memo
	kind, name     string
	object, before client.Object
	policy         databasev1.DeletionPolicy
	status         *databasev1.CatalogStatus
	// disown empties the status of a resource that manages nothing.
	disown func()

	task      task
	problems  error
	unsettled bool
	// contested is set if another resource, which is not being deleted, claims the name too.
	contested bool
}

// dropWithheld is the condition that keeps refusedAt across restarts.
const dropWithheld = "DropWithheld"

// task is what the rest of a pass does for a claim.
type task int

const (
	keep task = iota
	drop
	// leave changes nothing more in PostgreSQL, and reports why.
	leave
	// release lets a deleted resource go.
	release
	// skip is for a copy that the cache is about to replace, which starts another pass.
	skip
)

// memo is what is remembered of a resource between passes.
type memo struct {
	// holds is set if the name is this resource's, and managed once it has created or adopted what bears it.
	holds, managed bool
	// refusedAt is the last generation that was refused the name.
	refusedAt int64
	loginMemo
}

type database struct {
	*claim
	*databasev1.Database
}

type role struct {
	*claim
	*databasev1.DatabaseRole
}

func (c *claim) note(err error) { c.problems = errors.Join(c.problems, err) }

// stop notes an error, if it is one, after which nothing more is changed for the claim.
func (c *claim) stop(err error) (stopped bool) {
	if err != nil {
		c.note(err)
		c.task = leave
	}
	return err != nil
}

// gather lists the server's resources, oldest first, and gives each name to one of them.
func (p *pass) gather(ctx context.Context) (claims []*claim, err error) {
	databases, roles, err := p.declared(ctx, p.server)
	if err != nil {
		return nil, err
	}
	memos := map[types.UID]*memo{}
	add := func(c *claim) *claim {
		managed := c.status.Name != ""
		c.memo = cmp.Or(p.memos[c.object.GetUID()], &memo{holds: managed, managed: managed})
		if withheld := meta.FindStatusCondition(c.status.Conditions, dropWithheld); withheld != nil {
			c.refusedAt = max(c.refusedAt, withheld.ObservedGeneration)
		}
		memos[c.object.GetUID()], claims = c.memo, append(claims, c)
		return c
	}
	for i := range databases {
		d := &databases[i]
		c := &claim{kind: "Database", name: d.SQLName(), object: d, policy: d.Spec.DeletionPolicy, status: &d.Status.CatalogStatus}
		c.disown = func() { d.Status.Name, d.Status.Owner = "", "" }
		p.databases = append(p.databases, &database{add(c), d})
	}
	for i := range roles {
		r := &roles[i]
		c := &claim{kind: "DatabaseRole", name: r.SQLName(), object: r, policy: r.Spec.DeletionPolicy, status: &r.Status.CatalogStatus}
		c.disown = func() { r.Status.Name, r.Status.Secret, r.Status.PasswordChangedAt = "", "", nil }
		p.roles = append(p.roles, &role{add(c), r})
	}
	p.memos = memos
	slices.SortFunc(claims, olderFirst)
	slices.SortFunc(p.databases, func(a, b *database) int { return olderFirst(a.claim, b.claim) })
	allot(claims)
	return claims, nil
}

func olderFirst(a, b *claim) int {
	return cmp.Or(a.object.GetCreationTimestamp().Compare(b.object.GetCreationTimestamp().Time), cmp.Compare(a.object.GetName(), b.object.GetName()))
}

// allot leaves a name with its holder, since creation times are only to the second. A free name goes to the first claim.
func allot(claims []*claim) {
	holders := map[[2]string]*claim{}
	for _, c := range claims {
		if key := [2]string{c.kind, c.name}; holders[key] == nil || c.holds && !holders[key].holds {
			holders[key] = c
		}
	}
	for _, c := range claims {
		holder := holders[[2]string{c.kind, c.name}]
		if c.holds = holder == c; !c.holds {
			c.managed, c.refusedAt = false, c.object.GetGeneration()
			holder.contested = holder.contested || c.object.GetDeletionTimestamp() == nil
			c.stop(outcome.Stall("NameTaken", "%s %s already claims the name %q; delete one of the two", c.kind, holder.object.GetName(), c.name))
		}
	}
}

// withheld is true of a Delete that was written while the name was another's, and so not for that one's data.
func (c *claim) withheld() bool {
	return c.policy == databasev1.DeletionPolicyDelete && c.refusedAt == c.object.GetGeneration()
}

// admit chooses a claim's task. Only a resource that asks for a DROP has the finalizer.
func (p *pass) admit(ctx context.Context, c *claim) {
	drops := c.policy == databasev1.DeletionPolicyDelete && !c.withheld()
	c.managed = c.managed && !p.gone
	switch deleted := c.object.GetDeletionTimestamp() != nil; {
	case deleted && drops && c.managed && !c.contested && controllerutil.ContainsFinalizer(c.object, children.Finalizer):
		c.task = drop
	case deleted:
		c.task = release
	case drops:
		if held, err := p.Hold(ctx, c.object); !c.stop(err) && !held {
			c.task = skip
		}
	case controllerutil.ContainsFinalizer(c.object, children.Finalizer):
		if !c.stop(p.Release(ctx, c.object)) {
			c.task = skip
		}
	}
	c.before, _ = c.object.DeepCopyObject().(client.Object)
}

// reserve stores that a name is the claim's before anything of that name is created, if a DROP will depend on knowing so.
// Otherwise an operator that stopped in between would leave it behind. It reports whether to go on.
func (p *pass) reserve(ctx context.Context, c *claim) bool {
	if c.managed || !controllerutil.ContainsFinalizer(c.object, children.Finalizer) {
		return true
	}
	c.status.Name = c.name
	written, err := outcome.WriteStatus(ctx, p, c.before, c.object)
	if c.stop(err) {
		return false
	}
	if c.managed = written; !written {
		c.task = skip
	}
	c.before, _ = c.object.DeepCopyObject().(client.Object)
	return written
}

// report writes what the pass found, or lets the resource go.
func (p *pass) report(ctx context.Context, c *claim, obstacle error) error {
	switch c.task {
	case skip:
		return nil
	case release:
		return p.Release(ctx, c.object)
	case drop:
		if problem, ok := errors.AsType[*outcome.Problem](obstacle); ok {
			obstacle = outcome.Wait(problem.Reason, "%s; set deletionPolicy to Retain to delete this without the DROP", problem.Message)
		}
	}
	if c.status.Name = c.name; !c.managed {
		c.disown()
	}
	if obstacle != nil && c.holds {
		c.problems = obstacle // Whatever else failed did so because of it.
	}
	was := append([]metav1.Condition(nil), c.status.Conditions...)
	c.status.ObservedGeneration, c.unsettled = c.object.GetGeneration(), c.problems != nil && c.holds
	// The keeper has its own timer, and the status shows a failure.
	_, _ = outcome.SetReady(&c.status.Conditions, c.object.GetGeneration(), fmt.Sprintf("%q is as declared", c.name), c.problems)
	if c.withheld() {
		meta.SetStatusCondition(&c.status.Conditions, metav1.Condition{
			Type: dropWithheld, Status: metav1.ConditionTrue, ObservedGeneration: c.refusedAt, Reason: "NameTaken",
			Message: "another resource had the name, so deleting this one drops nothing until its spec changes",
		})
	} else {
		meta.RemoveStatusCondition(&c.status.Conditions, dropWithheld)
	}
	written, err := outcome.WriteStatus(ctx, p, c.before, c.object)
	if written {
		outcome.Announce(p.events, c.object, was, c.status.Conditions)
	}
	return err
}
