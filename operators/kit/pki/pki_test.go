package pki_test

import (
	"bytes"
	"crypto/x509"
	"testing"
	"time"

	"windlass.dev/operators/kit/pki"
)

var (
	start    = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
	identity = pki.Identity{CommonName: "db", Hosts: []string{"db.team.svc", "10.0.0.1"}}
)

func authority(t *testing.T, stored pki.Pair, now time.Time) pki.Authority {
	t.Helper()
	ca, err := pki.EnsureAuthority(stored, "test", now)
	if err != nil {
		t.Fatal(err)
	}
	return ca
}

func leaf(t *testing.T, ca pki.Authority, stored pki.Pair, identity pki.Identity, now time.Time) pki.Pair {
	t.Helper()
	pair, err := ca.EnsureLeaf(stored, identity, now)
	if err != nil {
		t.Fatal(err)
	}
	return pair
}

func trusts(t *testing.T, ca pki.Authority, pair pki.Pair, host string, usage x509.ExtKeyUsage, now time.Time) bool {
	t.Helper()
	parsed, err := pair.TLS()
	if err != nil {
		t.Fatal(err)
	}
	_, err = parsed.Leaf.Verify(x509.VerifyOptions{Roots: pki.Pool(ca.Cert), DNSName: host, KeyUsages: []x509.ExtKeyUsage{usage}, CurrentTime: now})
	return err == nil
}

func TestALeafVouchesForItsIdentityOnly(t *testing.T) {
	ca := authority(t, pki.Pair{}, start)
	pair := leaf(t, ca, pki.Pair{}, identity, start)
	for name, test := range map[string]struct{ got, want bool }{
		"DNS name":          {trusts(t, ca, pair, "db.team.svc", x509.ExtKeyUsageServerAuth, start), true},
		"IP address":        {trusts(t, ca, pair, "10.0.0.1", x509.ExtKeyUsageServerAuth, start), true},
		"as a client":       {trusts(t, ca, pair, "", x509.ExtKeyUsageClientAuth, start), true},
		"on a slow clock":   {trusts(t, ca, pair, "", x509.ExtKeyUsageServerAuth, start.Add(-30*time.Minute)), true},
		"another name":      {trusts(t, ca, pair, "db.other.svc", x509.ExtKeyUsageServerAuth, start), false},
		"another authority": {trusts(t, authority(t, pki.Pair{}, start), pair, "", x509.ExtKeyUsageServerAuth, start), false},
	} {
		if test.got != test.want {
			t.Errorf("%s: trusted is %t", name, test.got)
		}
	}
}

func TestALeafIsReplacedOnlyWhenItMustBe(t *testing.T) {
	ca := authority(t, pki.Pair{}, start)
	stored := leaf(t, ca, pki.Pair{}, identity, start)
	for name, test := range map[string]struct {
		got  pki.Pair
		kept bool
	}{
		"after 7 months":    {leaf(t, ca, stored, identity, start.AddDate(0, 7, 0)), true},
		"after 9 months":    {leaf(t, ca, stored, identity, start.AddDate(0, 9, 0)), false},
		"fewer hosts":       {leaf(t, ca, stored, pki.Identity{CommonName: "db", Hosts: identity.Hosts[:1]}, start), false},
		"another name":      {leaf(t, ca, stored, pki.Identity{CommonName: "other", Hosts: identity.Hosts}, start), false},
		"another authority": {leaf(t, authority(t, pki.Pair{}, start), stored, identity, start), false},
		"key lost":          {leaf(t, ca, pki.Pair{Cert: stored.Cert}, identity, start), false},
	} {
		if kept := bytes.Equal(test.got.Cert, stored.Cert); kept != test.kept {
			t.Errorf("%s: kept is %t", name, kept)
		}
	}
}

func TestRenewingTheAuthorityBreaksNoTrust(t *testing.T) {
	old := authority(t, pki.Pair{}, start)
	if young := authority(t, old.Pair, start.AddDate(6, 0, 0)); !bytes.Equal(young.Cert, old.Cert) {
		t.Error("the authority was renewed before it was due")
	}
	now := start.AddDate(7, 0, 0)
	renewed := authority(t, old.Pair, now)
	if bytes.Equal(renewed.Cert, old.Cert) {
		t.Fatal("the authority was not renewed")
	}
	if !trusts(t, renewed, leaf(t, old, pki.Pair{}, identity, now), "", x509.ExtKeyUsageServerAuth, now) {
		t.Error("the new certificate does not vouch for an old leaf")
	}
	if !trusts(t, old, leaf(t, renewed, pki.Pair{}, identity, now), "", x509.ExtKeyUsageServerAuth, now) {
		t.Error("the old certificate does not vouch for a new leaf")
	}
}

func TestAnUnusableAuthorityIsReplaced(t *testing.T) {
	first, second := authority(t, pki.Pair{}, start), authority(t, pki.Pair{}, start)
	for name, stored := range map[string]pki.Pair{
		"not PEM":     {Cert: []byte("x"), Key: []byte("y")},
		"another key": {Cert: first.Cert, Key: second.Key},
		"a leaf":      leaf(t, first, pki.Pair{}, identity, start),
	} {
		ca := authority(t, stored, start)
		if bytes.Equal(ca.Key, stored.Key) || !trusts(t, ca, leaf(t, ca, pki.Pair{}, identity, start), "", x509.ExtKeyUsageServerAuth, start) {
			t.Errorf("%s: got no new, working authority", name)
		}
	}
}
