package report

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/labels"
	"windlass.dev/tools/kubectl-windlass/internal/cluster"
	"windlass.dev/tools/kubectl-windlass/internal/kinds"
	"windlass.dev/tools/kubectl-windlass/internal/status"
	"windlass.dev/tools/kubectl-windlass/internal/terminal"
)

// parallelRequests bounds the load on the API server.
const parallelRequests = 16

// Options say what to collect.
type Options struct {
	Version, SystemNamespace string
	LogLines                 int64
	Progress                 func(state string)
}

type collector struct {
	Options
	cluster *cluster.Cluster
	scrubber

	mu     sync.Mutex
	bundle Bundle
}

// Collect fails only if no Windlass kind can be read. Whatever else it cannot get is noted in the bundle.
func Collect(ctx context.Context, c *cluster.Cluster, options Options) (*Bundle, error) {
	r := &collector{Options: options, cluster: c, bundle: Bundle{Files: map[string]string{}}}
	found, others, err := c.Find(ctx, kinds.Reference{Kinds: kinds.Windlass}, childQueries()...)
	if err != nil {
		return nil, err
	}
	system := c.In(options.SystemNamespace).AskAll(ctx, cluster.Components,
		cluster.Query{Kind: kinds.Pod, Labels: cluster.Components.Labels}, cluster.Query{Kind: kinds.Event})
	answers := slices.Concat(found, others, system)
	for _, failure := range answers.Failures() {
		r.omit(failure.Kind.Plural, failure.Err)
	}
	objects := relevant(answers.Objects())

	knowsSecrets := r.learnSecrets(ctx, objects) && !slices.ContainsFunc(answers.Failures(), func(failure cluster.Answer) bool { return failure.Kind == kinds.Secret })
	for _, object := range objects {
		r.redact(object)
	}
	r.seal()
	if knowsSecrets {
		r.addLogs(ctx, objects)
	} else if r.LogLines > 0 {
		r.omit("all logs", errors.New("they could not be searched for the Secrets' values"))
	}
	if err := r.addObjects(objects); err != nil {
		return nil, err
	}
	r.bundle.Files["status.txt"] = status.Summarize(found.Objects(), nil).Text(status.Style{Namespaces: true})
	r.addAbout(ctx)
	return &r.bundle, nil
}

func childQueries() []cluster.Query {
	ours, err := k8slabels.NewRequirement(labels.ManagedBy, selection.In, []string{databasev1.Operator, bitcoinv1.Operator})
	utilruntime.Must(err)
	queries := []cluster.Query{{Kind: kinds.Event}}
	for _, kind := range []kinds.Kind{kinds.Pod, kinds.Claim, kinds.Service, kinds.EndpointSlice, kinds.Deployment, kinds.Budget, kinds.ConfigMap, kinds.Secret} {
		queries = append(queries, cluster.Query{Kind: kind, Labels: client.MatchingLabelsSelector{Selector: k8slabels.NewSelector().Add(*ours)}})
	}
	return queries
}

// relevant drops what was listed twice, and events about other people's objects. It keeps those of a pod's earlier lives.
func relevant(objects []client.Object) (kept []client.Object) {
	names, seen := sets.New[string](), sets.New[types.UID]()
	for _, object := range objects {
		names.Insert(path.Join(object.GetNamespace(), kinds.Of(object).Kind, object.GetName()))
	}
	for _, object := range objects {
		event, isEvent := object.(*corev1.Event)
		if !seen.Has(object.GetUID()) && (!isEvent || names.Has(path.Join(event.Namespace, event.InvolvedObject.Kind, event.InvolvedObject.Name))) {
			kept = append(kept, object)
		}
		seen.Insert(object.GetUID())
	}
	return kept
}

// learnSecrets reads the Secrets that specs name, and reports whether it could. The operators' own are among the objects.
func (r *collector) learnSecrets(ctx context.Context, objects []client.Object) bool {
	keys := sets.New[client.ObjectKey]()
	for _, object := range objects {
		for _, name := range namedSecrets(object) {
			if name != "" {
				keys.Insert(client.ObjectKey{Namespace: object.GetNamespace(), Name: name})
			}
		}
	}
	var group errgroup.Group
	group.SetLimit(parallelRequests)
	for key := range keys {
		group.Go(func() error {
			var secret corev1.Secret
			if err := client.IgnoreNotFound(r.cluster.Get(ctx, key, &secret)); err != nil {
				r.omit("the check for Secret "+key.String(), err)
				return err
			}
			r.mu.Lock()
			defer r.mu.Unlock()
			r.learnSecret(&secret)
			return nil
		})
	}
	return group.Wait() == nil
}

func (r *collector) addObjects(objects []client.Object) error {
	documents := map[string][]string{}
	for _, object := range objects {
		kind := kinds.Of(object)
		object.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind)
		r.scrubObject(object)
		document, err := terminal.YAML.Encode(object)
		if err != nil {
			return err
		}
		name := path.Join(object.GetNamespace(), kind.Plural+".yaml")
		documents[name] = append(documents[name], document)
	}
	for name, list := range documents {
		r.bundle.Files[name] = strings.Join(list, "---\n")
	}
	return nil
}

func (r *collector) addAbout(ctx context.Context) {
	var about terminal.Table
	about.Add("Collected", status.Moment(time.Now())+" "+r.cluster.Where())
	about.Add("Plugin", r.Version)
	if server, err := r.cluster.Clientset.Discovery().ServerVersionWithContext(ctx); err != nil {
		r.omit("the cluster's version", err)
	} else {
		about.Add("Kubernetes", server.GitVersion+" on "+server.Platform)
	}
	slices.Sort(r.bundle.Omitted)
	r.bundle.Omitted = slices.Compact(r.bundle.Omitted)
	for i, omission := range r.bundle.Omitted {
		r.bundle.Omitted[i] = r.scrubText(omission)
		about.Add("Left out", r.bundle.Omitted[i])
	}
	r.bundle.Files["about.txt"] = about.String()
}

func (r *collector) omit(what string, why error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.bundle.Omitted = append(r.bundle.Omitted, fmt.Sprintf("%s: %v", what, why))
}
