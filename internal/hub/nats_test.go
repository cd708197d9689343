package hub

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nkeys"

	"github.com/lspproxy/lspproxy/internal/natstest"
)

func TestNameHasNoCredentials(t *testing.T) {
	for address, want := range map[string]string{
		"some/folder@home":                   "some/folder@home",
		"nats://a:4222":                      "nats://a:4222",
		"nats://ann:secret@a, tls://token@b": "nats://a, tls://b",
		"nats://ann:s@e/c,r://et@a":          "nats://a",
		"http://ann:secret@a":                "http://a",
		"ann:secret@a,nats://b":              "a,nats://b",
	} {
		if got := Name(address); got != want {
			t.Errorf("%q is named %q, want %q", address, got, want)
		}
	}
}

func written(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// certificate returns one for loopback, which is its own authority.
func certificate(t *testing.T) (certFile, keyFile string) {
	public, private, _ := ed25519.GenerateKey(rand.Reader)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA: true, BasicConstraintsValid: true,
	}
	cert, err1 := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, err2 := x509.MarshalPKCS8PrivateKey(private)
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	return written(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})), written(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
}

func TestCredentialsWorkAndStayOutOfErrors(t *testing.T) {
	const secret = "s3cret"
	user, _ := nkeys.CreateUser()
	public, _ := user.PublicKey()
	seed, _ := user.Seed()
	cert, key := certificate(t)
	// A later block takes the place of the manual's.
	plain := natstest.Start(t, 1, fmt.Sprintf(`authorization { timeout: 10, users: [{user: ann, password: %s}, {nkey: %s}] }`, secret, public)).Nodes[0].Address
	secure := natstest.Start(t, 1, fmt.Sprintf("authorization { timeout: 10, token: %s }\ntls { cert_file: %q, key_file: %q, ca_file: %[2]q, verify: true, timeout: 10 }", secret, cert, key)).Nodes[0].Address
	gone := natstest.Start(t, 1, "").Nodes[0]
	gone.Kill()
	tls := []string{"NATS_CA", cert, "NATS_CERT", cert, "NATS_KEY", key}
	for _, tt := range []struct {
		address string
		env     []string
		want    string
	}{
		{"nats://ann:" + secret + "@" + plain, nil, ""},
		{"nats://ann:" + secret + "@" + gone.Address + ", " + plain, nil, ""},
		{"nats://" + plain, []string{"NATS_USER", "ann", "NATS_PASSWORD", secret}, ""},
		{"nats://" + plain, []string{"NATS_NKEY", written(t, seed)}, ""},
		{"tls://" + secret + "@" + secure, tls, ""},
		{"tls://" + secure, append(tls, "NATS_TOKEN", secret), ""},

		{"nats://" + plain, nil, "refused the credentials"},
		{"nats://bob:" + secret + "@" + plain, nil, "refused the credentials"},
		{"nats://ann:" + secret + "@" + gone.Address, nil, "the hub is away"},
		{"nats://ann:" + secret + "%@" + plain, nil, "not a valid URL"},
		{"nats://ann:" + secret + "/x@" + plain, nil, "not a valid URL"},
		{"nats://" + secret + ",x@" + plain, nil, "not a valid URL"},
		{"http://ann:" + secret + "@" + plain, nil, "starts with nats://"},
		{"tls://ann:" + secret + "@" + plain, nil, "does not speak TLS"},
		{"tls://" + secret + "@" + secure, nil, "set NATS_CA"},
		{"nats://" + plain, []string{"NATS_NKEY", secret}, "NATS_NKEY cannot be used"},
		{"nats://" + plain, []string{"NATS_CREDS", secret}, "NATS_CREDS cannot be used"},
		{"nats://" + plain, []string{"NATS_CERT", cert}, "NATS_CERT cannot be used"},
	} {
		t.Run(tt.want, func(t *testing.T) {
			for _, name := range []string{"USER", "PASSWORD", "TOKEN", "CREDS", "NKEY", "CA", "CERT", "KEY"} {
				t.Setenv("NATS_"+name, "")
			}
			for i := 0; i < len(tt.env); i += 2 {
				t.Setenv(tt.env[i], tt.env[i+1])
			}
			h, err := Open(t.Context(), tt.address, Options{Create: true})
			if err == nil {
				defer h.Close()
			}
			if said := fmt.Sprint(err, h); (err == nil) != (tt.want == "") || !strings.Contains(said, tt.want) || strings.Contains(said, secret) {
				t.Errorf("%s with %q gives %s", tt.address, tt.env, said)
			}
		})
	}
}

func TestAServerWithoutJetStreamIsNamedAsSuch(t *testing.T) {
	_, err := Open(t.Context(), natstest.Start(t, 1, "jetstream: disabled").Hub(), Options{Create: true})
	if err == nil || !strings.Contains(err.Error(), "start nats-server with -js") {
		t.Errorf("got %v", err)
	}
}
