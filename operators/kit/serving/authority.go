package serving

import (
	"bytes"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"windlass.dev/operators/kit/children"
	"windlass.dev/operators/kit/pki"
)

const nextCertKey, nextKeyKey, previousCertKey, sinceKey = "next.crt", "next.key", "previous.crt", "since"

// authorities is what the Secret holds. A rotation has two stages, each as long as the overlap: the next authority
// is trusted before it signs, and the previous one until every replica has dropped its leaf.
type authorities struct {
	signer, next pki.Pair
	previous     []byte
	// since is when the stage was first seen to be published.
	since time.Time
}

func authoritiesIn(secret *corev1.Secret) authorities {
	since, _ := time.Parse(time.RFC3339Nano, string(secret.Data[sinceKey])) // Without one, the stage starts again.
	return authorities{
		signer: children.PairIn(secret), next: pki.Pair{Cert: secret.Data[nextCertKey], Key: secret.Data[nextKeyKey]},
		previous: secret.Data[previousCertKey], since: since,
	}
}

func (a authorities) data() map[string][]byte {
	data := map[string][]byte{corev1.TLSCertKey: a.signer.Cert, corev1.TLSPrivateKeyKey: a.signer.Key}
	if a.next.Cert != nil {
		data[nextCertKey], data[nextKeyKey] = a.next.Cert, a.next.Key
	}
	if a.previous != nil {
		data[previousCertKey] = a.previous
	}
	if !a.since.IsZero() {
		data[sinceKey] = []byte(a.since.UTC().Format(time.RFC3339Nano))
	}
	return data
}

// bundle is the same in both stages.
func (a authorities) bundle() []byte { return slices.Concat(a.previous, a.signer.Cert, a.next.Cert) }

func (a authorities) rotating() bool { return a.next.Cert != nil || a.previous != nil }

// advance takes at most one step. inUse is the authority of this replica's leaf, if it has one: where the Secret is
// lost, that signs on while a new one is brought in.
func (a authorities) advance(inUse pki.Pair, published bool, name string, now time.Time, overlap time.Duration) (authorities, error) {
	_, damage := a.signer.TLS()
	if damage != nil {
		a = authorities{signer: inUse}
	}
	signer, err := pki.EnsureAuthority(a.signer, name, now)
	if err != nil {
		return a, err
	}
	worn := a.signer.Cert != nil && (damage != nil || !bytes.Equal(signer.Cert, a.signer.Cert))
	if a.signer = signer.Pair; worn || a.next.Cert != nil {
		next, err := pki.EnsureAuthority(a.next, name, now)
		if err != nil {
			return a, err
		}
		a.next, published = next.Pair, published && !worn && bytes.Equal(next.Cert, a.next.Cert)
	}
	switch {
	case !a.rotating() || !published:
		a.since = time.Time{}
	case a.since.IsZero():
		a.since = now
	case now.Sub(a.since) < overlap:
	case a.next.Cert != nil:
		a = authorities{signer: a.next, previous: a.signer.Cert, since: now}
	default:
		a = authorities{signer: a.signer}
	}
	return a, nil
}
