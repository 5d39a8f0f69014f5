package contract

import (
	"encoding/json"

	databasev1 "windlass.dev/apis/database/v1"
)

// PoolerLookup is the function in the database postgres that gives PoolerRole a role's name and verifier.
const PoolerLookup = PoolerRole + ".verifier"

// Released is all that a pooler ever says on a status stream. It answers Status.Draining: the pooler has no
// connection to that instance's server, and opens none while it drains.
const Released byte = 'R'

// EncodePooling returns what a pooler's Secret holds under SettingsKey.
func EncodePooling(pooling databasev1.Pooling) []byte {
	encoded, _ := json.Marshal(pooling) // It came from JSON.
	return encoded
}
