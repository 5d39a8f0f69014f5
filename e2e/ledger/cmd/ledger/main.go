// Command ledger runs a ledger.Writer in a pod. $URI names the server, and $SERVICE_IP stands in for DNS,
// so that a client on a node that is cut off can still reach a primary beside it.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"

	"github.com/jackc/pgx/v5"

	"windlass.dev/e2e/ledger"
)

func main() {
	config, err := pgx.ParseConfig(os.Getenv("URI"))
	if err != nil {
		log.Fatal(err)
	}
	config.LookupFunc = func(context.Context, string) ([]string, error) { return []string{os.Getenv("SERVICE_IP")}, nil }
	config.Fallbacks = nil
	writer := &ledger.Writer{Name: os.Getenv("HOSTNAME"), Config: config}
	go writer.Run(context.Background())

	http.HandleFunc("GET /report", func(response http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(response).Encode(writer.Report())
	})
	http.HandleFunc("GET /reset", func(response http.ResponseWriter, _ *http.Request) {
		writer.Reset()
		_ = json.NewEncoder(response).Encode(writer.Report())
	})
	http.HandleFunc("GET /lost", func(response http.ResponseWriter, request *http.Request) {
		if lost, err := writer.Lost(request.Context()); err != nil {
			http.Error(response, err.Error(), http.StatusBadGateway)
		} else {
			_ = json.NewEncoder(response).Encode(lost)
		}
	})
	log.Fatal(http.ListenAndServe(fmt.Sprint(":", ledger.Port), nil))
}
