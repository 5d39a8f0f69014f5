package cluster

import (
	"context"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"windlass.dev/tools/kubectl-windlass/internal/exit"
	"windlass.dev/tools/kubectl-windlass/internal/kinds"
)

// Follow calls see with a query's objects, now and after each change, until that is done or fails.
// Unlike an informer, it reports a refusal and does not retry it.
func (c *Cluster) Follow(ctx context.Context, query Query, see func([]client.Object) (done bool, err error)) error {
	for {
		err := c.followOnce(ctx, query, see)
		if err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if !apierrors.IsResourceExpired(err) && !apierrors.IsGone(err) {
			return err
		}
	}
}

func (c *Cluster) followOnce(ctx context.Context, query Query, see func([]client.Object) (bool, error)) error {
	first := c.Ask(ctx, query)
	if first.Err != nil {
		return first.Err
	}
	if done, err := see(first.Objects); done || err != nil {
		return err
	}
	objects := map[types.UID]client.Object{}
	for _, object := range first.Objects {
		objects[object.GetUID()] = object
	}
	// The library would retry in silence for ever.
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	var lostAt time.Time
	source := &cache.ListWatch{WatchFuncWithContext: func(ctx context.Context, raw metav1.ListOptions) (watch.Interface, error) {
		options := c.options(query)
		options.Raw = &raw
		watcher, err := c.Watch(ctx, query.Kind.NewList(), options)
		switch {
		case err == nil:
			lostAt = time.Time{}
		case lostAt.IsZero():
			lostAt = time.Now()
		case time.Since(lostAt) > c.Patience:
			giveUp(exit.Unreachable.Errorf("the cluster has not answered for %s: %v", c.Patience, err))
		}
		return watcher, err
	}}
	_, err := watchtools.Until(ctx, first.resourceVersion, source, func(event watch.Event) (bool, error) {
		switch object, _ := event.Object.(client.Object); event.Type {
		case watch.Error:
			return false, apierrors.FromObject(event.Object)
		case watch.Deleted:
			delete(objects, object.GetUID())
		default:
			objects[object.GetUID()] = object
		}
		return see(slices.Collect(maps.Values(objects)))
	})
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// Await follows one object until check is done or fails, and returns it as it was last seen.
func Await[T client.Object](ctx context.Context, c *Cluster, object T, check func(T) (done bool, err error)) (T, error) {
	kind, uid := kinds.Of(object), object.GetUID()
	err := c.Follow(ctx, Named(kind, object.GetName()), func(found []client.Object) (bool, error) {
		if len(found) == 0 || found[0].GetUID() != uid {
			return false, exit.NotFound.Errorf("%s %s was deleted", kind.Kind, object.GetName())
		}
		object = found[0].(T)
		return check(object)
	})
	return object, err
}
