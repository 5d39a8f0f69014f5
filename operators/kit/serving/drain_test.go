package serving

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

// idleServer opens no socket, so that it can run on synctest's clock.
type idleServer struct{ webhook.Server }

func (idleServer) Start(ctx context.Context) error {
	<-ctx.Done()
	return nil
}

func TestTheServerOutlastsTheSignalByTheDrain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		err := (&drainingServer{Server: idleServer{}, drain: 5 * time.Second}).Start(ctx)
		if served := time.Since(start); err != nil || served != 65*time.Second {
			t.Errorf("served for %s: %v", served, err)
		}
	})
}

func TestARequestInFlightOutlivesTheStop(t *testing.T) {
	server := &drainingServer{Server: webhook.NewServer(webhook.Options{})}
	server.Register("/check", http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		if request.Context().Err() != nil {
			response.WriteHeader(http.StatusInternalServerError)
		}
	}))
	server.draining.Store(true)
	stopped, stop := context.WithCancel(t.Context())
	stop()
	response := httptest.NewRecorder()
	server.WebhookMux().ServeHTTP(response, httptest.NewRequestWithContext(stopped, http.MethodPost, "/check", nil))
	if response.Code != http.StatusOK || response.Header().Get("Connection") != "close" {
		t.Errorf("got status %d and headers %v", response.Code, response.Header())
	}
}
