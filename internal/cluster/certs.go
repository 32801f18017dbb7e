package cluster

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const (
	authorityFile   = "ca.pem"
	certificateFile = "cert.pem"
	keyFile         = "key.pem"
	// memberName is the name on every certificate. The authority's signature says
	// who belongs to a cluster, so one folder serves whatever a host is called.
	memberName = "starling"
	certsCure  = "make a new folder with sim certs, and copy it to every host"
)

// WriteCerts makes an authority, and a certificate and key that last until
// expiry. The authority's own key is dropped, so it can never sign another.
func WriteCerts(dir string, expiry time.Time) error {
	for _, name := range []string{authorityFile, certificateFile, keyFile} {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("%s exists, and workers may rely on it; name a new folder", filepath.Join(dir, name))
		}
	}
	authorityKey, err1 := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	key, err2 := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	from := time.Now().AddDate(0, 0, -2) // hosts' clocks differ
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Starling authority " + rand.Text()[:8]}, NotBefore: from, NotAfter: expiry,
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign,
	}
	member := &x509.Certificate{
		Subject: pkix.Name{CommonName: memberName}, DNSNames: []string{memberName}, NotBefore: from, NotAfter: expiry,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	authorityDER, err1 := x509.CreateCertificate(rand.Reader, authority, authority, authorityKey.Public(), authorityKey)
	memberDER, err2 := x509.CreateCertificate(rand.Reader, member, authority, key.Public(), authorityKey)
	keyDER, err3 := x509.MarshalPKCS8PrivateKey(key)
	if err := errors.Join(err1, err2, err3, os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	write := func(name, kind string, der []byte) error {
		return os.WriteFile(filepath.Join(dir, name), pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600)
	}
	return errors.Join(write(authorityFile, "CERTIFICATE", authorityDER), write(certificateFile, "CERTIFICATE", memberDER), write(keyFile, "PRIVATE KEY", keyDER))
}

// loadCerts gives the mutual TLS of a folder for both ends of a link, or nil for "".
func loadCerts(dir string) (*tls.Config, error) {
	if dir == "" {
		return nil, nil
	}
	authority, err := os.ReadFile(filepath.Join(dir, authorityFile))
	if err != nil {
		return nil, fmt.Errorf("%w; name a folder that sim certs made", err)
	}
	trusted := x509.NewCertPool()
	if !trusted.AppendCertsFromPEM(authority) {
		return nil, fmt.Errorf("%s holds no certificate; %s", filepath.Join(dir, authorityFile), certsCure)
	}
	certificate := filepath.Join(dir, certificateFile)
	pair, err := tls.LoadX509KeyPair(certificate, filepath.Join(dir, keyFile))
	if err == nil {
		_, err = pair.Leaf.Verify(x509.VerifyOptions{Roots: trusted, DNSName: memberName})
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w; %s", certificate, err, certsCure)
	}
	return &tls.Config{
		MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{pair},
		RootCAs: trusted, ClientCAs: trusted, ClientAuth: tls.RequireAndVerifyClientCert,
	}, nil
}
