// Package webhooks assembles the admission service. It watches no Windlass kind and reads none,
// so it runs whichever groups are installed.
package webhooks

import (
	"context"
	"errors"
	"net/http"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/startup"
	"windlass.dev/webhooks/internal/certificate"
	"windlass.dev/webhooks/internal/validate"
)

// Component describes the service, for main and for tests.
func Component() startup.Component {
	keeper := &certificate.Keeper{Namespace: os.Getenv("POD_NAMESPACE"), Now: time.Now}
	var listen listenOptions
	return startup.Component{
		Name:        "webhooks",
		AddToScheme: []func(*runtime.Scheme) error{databasev1.AddToScheme, bitcoinv1.AddToScheme},
		Flags:       listen.register,
		Tune: func(options *ctrl.Options) {
			options.LeaderElection = false // Every replica serves, and each needs a certificate of its own.
			options.Cache.ByObject = keeper.Watched()
			options.WebhookServer = newServer(listen, keeper.GetCertificate)
		},
		Setup: func(_ context.Context, rt *startup.Runtime) error {
			if keeper.Namespace == "" {
				return errors.New("POD_NAMESPACE is not set; set it to the namespace that keeps the certificate authority")
			}
			listening := rt.GetWebhookServer().StartedChecker()
			serving := func(request *http.Request) error {
				if err := keeper.Trusted(request); err != nil {
					return err
				}
				return listening(request)
			}
			return errors.Join(keeper.Setup(rt), validate.Setup(rt), rt.AddReadyzCheck("serving", serving))
		},
	}
}
