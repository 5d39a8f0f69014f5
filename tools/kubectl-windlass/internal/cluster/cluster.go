// Package cluster is the plugin's connection to the API server.
package cluster

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"windlass.dev/tools/kubectl-windlass/internal/exit"
	"windlass.dev/tools/kubectl-windlass/internal/kinds"
)

// Manager is the field manager of the plugin's writes.
const Manager = "kubectl-windlass"

// Cluster is a connection, with the user's own rights.
type Cluster struct {
	client.WithWatch
	Clientset kubernetes.Interface
	// Namespace is empty for all namespaces.
	Namespace string
	// Patience is how long a watch tries to reach the API server again. It outlasts a restart.
	Patience time.Duration

	config *rest.Config
}

// New sends no request.
func New(config *rest.Config, namespace string) (*Cluster, error) {
	config.QPS = -1
	shared, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Namespace: namespace, Patience: 30 * time.Second, config: config}
	if c.Clientset, err = kubernetes.NewForConfigAndClient(config, shared); err != nil {
		return nil, err
	}
	c.WithWatch, err = client.NewWithWatch(config, client.Options{HTTPClient: shared, Scheme: kinds.Scheme, Mapper: kinds.Mapper(), FieldOwner: Manager})
	return c, err
}

// In returns the same connection for another namespace.
func (c *Cluster) In(namespace string) *Cluster {
	other := *c
	other.Namespace = namespace
	return &other
}

// Read gets an object of the namespace.
func (c *Cluster) Read(ctx context.Context, name string, into client.Object) error {
	return Explain(c.Get(ctx, client.ObjectKey{Namespace: c.Namespace, Name: name}, into), kinds.Of(into))
}

// Explain replaces the API server's bare 404 for a kind that it does not have.
func Explain(err error, kind kinds.Kind) error {
	if apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(err) {
		return exit.NotFound.Errorf("the kind %s is not installed in this cluster; install its operator", kind.Kind)
	}
	return err
}

// Query selects objects of one kind in the namespace.
type Query struct {
	Kind   kinds.Kind
	Fields fields.Set
	// Labels is optional.
	Labels client.ListOption
}

// Named is the query for one name, or for all if that is empty.
func Named(kind kinds.Kind, name string) Query {
	if name == "" {
		return Query{Kind: kind}
	}
	return Query{Kind: kind, Fields: fields.Set{"metadata.name": name}}
}

// Components is the query for the Deployments of the operators and services.
var Components = Query{Kind: kinds.Deployment, Labels: client.MatchingLabels{"app.kubernetes.io/part-of": "windlass"}}

func (c *Cluster) options(query Query) *client.ListOptions {
	options := &client.ListOptions{Namespace: c.Namespace, FieldSelector: query.Fields.AsSelector()}
	if query.Labels != nil {
		query.Labels.ApplyToList(options)
	}
	return options
}

// Answer is the result of a query.
type Answer struct {
	Query
	Objects []client.Object
	Err     error

	resourceVersion string
}

// Ask runs a query.
func (c *Cluster) Ask(ctx context.Context, query Query) Answer {
	answer, list := Answer{Query: query}, query.Kind.NewList()
	if answer.Err = Explain(c.List(ctx, list, c.options(query)), query.Kind); answer.Err == nil {
		answer.resourceVersion = list.GetResourceVersion()
		answer.Err = meta.EachListItem(list, func(object runtime.Object) error {
			answer.Objects = append(answer.Objects, object.(client.Object))
			return nil
		})
	}
	return answer
}

// Answers are the results of several queries.
type Answers []Answer

// AskAll runs queries at once.
func (c *Cluster) AskAll(ctx context.Context, queries ...Query) Answers {
	answers := make(Answers, len(queries))
	var group sync.WaitGroup
	for i, query := range queries {
		group.Go(func() { answers[i] = c.Ask(ctx, query) })
	}
	group.Wait()
	return answers
}

// Find asks for each kind of a reference. It fails only if no kind can be read, or if nothing has the name.
func (c *Cluster) Find(ctx context.Context, reference kinds.Reference, more ...Query) (found, others Answers, err error) {
	var queries []Query
	for _, kind := range reference.Kinds {
		queries = append(queries, Named(kind, reference.Name))
	}
	answers := c.AskAll(ctx, append(queries, more...)...)
	found, others = answers[:len(queries):len(queries)], answers[len(queries):]
	answered, failures := slices.ContainsFunc(found, func(answer Answer) bool { return answer.Err == nil }), found.Failures()
	switch {
	case len(found.Objects()) > 0, answered && reference.Name == "":
	case !answered && len(failures) > 0:
		err = failures[0].Err
	case !answered && len(found) == 1:
		err = found[0].Err
	case !answered:
		err = exit.NotFound.Errorf("this cluster has no %s kind; install an operator", describe(reference.Kinds))
	case len(failures) > 0:
		err = errors.Join(exit.NotFound.Errorf("no %s that could be read is named %s %s", describe(reference.Kinds), reference.Name, c.Where()), failures[0].Err)
	default:
		err = exit.NotFound.Errorf("no %s is named %s %s", describe(reference.Kinds), reference.Name, c.Where())
	}
	return found, others, err
}

func describe(among []kinds.Kind) string {
	if len(among) == len(kinds.Windlass) {
		return "Windlass resource"
	}
	return kinds.Names(among)
}

// Where names the namespace for a message.
func (c *Cluster) Where() string {
	if c.Namespace == "" {
		return "in any namespace"
	}
	return "in namespace " + c.Namespace
}

// Objects returns all that were found.
func (a Answers) Objects() (objects []client.Object) {
	for _, answer := range a {
		objects = append(objects, answer.Objects...)
	}
	return objects
}

// Failures returns the answers that failed. A kind that is not installed is no failure: it has no objects.
func (a Answers) Failures() Answers {
	return slices.DeleteFunc(slices.Clone(a), func(answer Answer) bool { return answer.Err == nil || exit.Of(answer.Err) == exit.NotFound })
}
