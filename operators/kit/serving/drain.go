package serving

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

// requestLimit is the longest that the API server can be told to wait for a webhook.
const requestLimit = 30 * time.Second

// drainingServer stops late, because requests reach a pod until every node has dropped it from the Service.
type drainingServer struct {
	webhook.Server
	drain    time.Duration
	draining atomic.Bool
	// beside runs for as long as the server does.
	beside []task
}

func (s *drainingServer) Start(ctx context.Context) error {
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	context.AfterFunc(ctx, func() {
		s.draining.Store(true)
		time.AfterFunc(s.drain, stop)
	})
	group, serving := errgroup.WithContext(serving)
	for _, run := range append(s.beside, s.Server.Start) {
		group.Go(func() error { return run(serving) })
	}
	return group.Wait()
}

// Register lets a request outlive the stop, which cancels the contexts of those in flight. While draining it also ends
// each connection, or the API server would keep using this pod up to the moment that it closes.
func (s *drainingServer) Register(path string, hook http.Handler) {
	s.Server.Register(path, http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		if s.draining.Load() {
			response.Header().Set("Connection", "close")
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(request.Context()), requestLimit)
		defer cancel()
		hook.ServeHTTP(response, request.WithContext(ctx))
	}))
}
