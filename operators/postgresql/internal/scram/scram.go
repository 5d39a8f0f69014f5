// Package scram makes the SCRAM-SHA-256 verifiers that PostgreSQL stores, so that no password reaches a server's log.
package scram

import (
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/xdg-go/stringprep"
)

const iterations = 4096 // PostgreSQL's default.

// Verifier returns previous if that is a verifier of the password, and otherwise one with a new salt.
func Verifier(password, previous string) (string, error) {
	if fields := strings.FieldsFunc(previous, func(r rune) bool { return r == '$' || r == ':' }); len(fields) == 5 {
		salt, _ := base64.StdEncoding.DecodeString(fields[2])
		if again, err := salted(password, salt); err == nil && again == previous {
			return previous, nil
		}
	}
	salt := make([]byte, 16)
	_, _ = rand.Read(salt) // It never fails.
	return salted(password, salt)
}

func salted(password string, salt []byte) (string, error) {
	// Like libpq, take the bytes as they are where SASLprep refuses them or leaves nothing.
	if prepared, err := stringprep.SASLprep.Prepare(password); err == nil && prepared != "" {
		password = prepared
	}
	key, err := pbkdf2.Key(sha256.New, password, salt, iterations, sha256.Size)
	if err != nil {
		return "", err
	}
	stored := sha256.Sum256(keyed(key, "Client Key"))
	encode := base64.StdEncoding.EncodeToString
	return fmt.Sprintf("SCRAM-SHA-256$%d:%s$%s:%s", iterations, encode(salt), encode(stored[:]), encode(keyed(key, "Server Key"))), nil
}

func keyed(key []byte, message string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(message))
	return mac.Sum(nil)
}
