// Package pki is a small certificate authority whose state fits in one Secret.
package pki

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"slices"
	"time"
)

const (
	authorityLifetime = 10 * 365 * 24 * time.Hour
	leafLifetime      = 365 * 24 * time.Hour
	clockSkew         = time.Hour
)

// Pair is a certificate and its key, in PEM.
type Pair struct {
	Cert, Key []byte
}

// TLS parses the pair.
func (p Pair) TLS() (tls.Certificate, error) { return tls.X509KeyPair(p.Cert, p.Key) }

// Authority signs leaves.
type Authority struct {
	Pair
	parsed tls.Certificate
}

// Identity is what a leaf vouches for, as a server and as a client.
type Identity struct {
	CommonName string
	// Hosts are DNS names and IP addresses.
	Hosts []string
}

// EnsureAuthority returns the stored authority, or a new one if stored holds none. One that is due is signed
// again with the same key, so that leaves and clients that know the old certificate keep working.
func EnsureAuthority(stored Pair, name string, now time.Time) (Authority, error) {
	parsed, err := stored.TLS()
	usable := err == nil && parsed.Leaf.IsCA
	if usable && !due(parsed.Leaf, now) {
		return Authority{Pair: stored, parsed: parsed}, nil
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: now.Add(-clockSkew), NotAfter: now.Add(authorityLifetime),
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign,
	}
	key, _ := parsed.PrivateKey.(crypto.Signer)
	if usable {
		template.Subject = parsed.Leaf.Subject
	} else if key, err = newKey(); err != nil {
		return Authority{}, err
	}
	pair, err := sign(template, key, tls.Certificate{Leaf: template, PrivateKey: key})
	if err != nil {
		return Authority{}, err
	}
	parsed, err = pair.TLS()
	return Authority{Pair: pair, parsed: parsed}, err
}

// EnsureLeaf returns stored if this authority signed it for exactly this identity and it is not due, else a new leaf.
func (a Authority) EnsureLeaf(stored Pair, identity Identity, now time.Time) (Pair, error) {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: identity.CommonName}, NotBefore: now.Add(-clockSkew), NotAfter: now.Add(leafLifetime),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	for _, host := range identity.Hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	if parsed, err := stored.TLS(); err == nil && !due(parsed.Leaf, now) &&
		sameIdentity(parsed.Leaf, template) && parsed.Leaf.CheckSignatureFrom(a.parsed.Leaf) == nil {
		return stored, nil
	}
	key, err := newKey()
	if err != nil {
		return Pair{}, err
	}
	return sign(template, key, a.parsed)
}

// Pool returns the certificates in a PEM bundle as roots of trust.
func Pool(bundle []byte) *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(bundle)
	return pool
}

// due reports whether two thirds of the certificate's life have passed.
func due(certificate *x509.Certificate, now time.Time) bool {
	return certificate.NotAfter.Sub(now) < certificate.NotAfter.Sub(certificate.NotBefore)/3
}

func sameIdentity(a, b *x509.Certificate) bool {
	return a.Subject.CommonName == b.Subject.CommonName && slices.Equal(a.DNSNames, b.DNSNames) &&
		slices.EqualFunc(a.IPAddresses, b.IPAddresses, net.IP.Equal)
}

func newKey() (crypto.Signer, error) { return ecdsa.GenerateKey(elliptic.P256(), rand.Reader) }

func sign(template *x509.Certificate, key crypto.Signer, issuer tls.Certificate) (Pair, error) {
	certificate, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	if err != nil {
		return Pair{}, fmt.Errorf("signing a certificate for %s: %w", template.Subject.CommonName, err)
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	return Pair{
		Cert: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		Key:  pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}),
	}, err
}
