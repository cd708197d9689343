package hub

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

const credentialAdvice = "put user:password@ or token@ in the URL, or set NATS_CREDS, NATS_NKEY, NATS_USER and NATS_PASSWORD, or NATS_TOKEN"

// connect passes on no error that quotes the address.
func connect(address string) (*nats.Conn, error) {
	user, err := checkURLs(address)
	if err != nil {
		return nil, err
	}
	options, err := credentials(user)
	if err != nil {
		return nil, err
	}
	conn, err := nats.Connect(address, append(options,
		nats.Name("lspproxy"), nats.Timeout(requestTimeout), nats.PingInterval(10*time.Second),
		nats.MaxReconnects(-1), nats.ReconnectWait(time.Second/2),
		// A write fails while there is no server, and is not sent long after its time.
		nats.ReconnectBufSize(-1),
		// The default prints to stderr. What matters comes back as a failed request.
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}),
	)...)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case err == nil:
		return conn, nil
	case strings.Contains(strings.ToLower(err.Error()), nats.AUTHORIZATION_ERR), errors.Is(err, nats.ErrAuthExpired), errors.Is(err, nats.ErrAuthRevoked):
		return nil, errors.New("it refused the credentials, or their lack: " + credentialAdvice)
	case untrusted:
		return nil, fmt.Errorf("%w: set NATS_CA to its authority's certificate", err)
	case strings.Contains(err.Error(), "remote error: tls"):
		return nil, fmt.Errorf("%w: set NATS_CERT and NATS_KEY to a certificate that it accepts", err)
	case errors.Is(err, nats.ErrSecureConnWanted):
		return nil, errors.New("it does not speak TLS: turn that on in nats-server, or use nats:// without NATS_CA and NATS_CERT")
	}
	return nil, fmt.Errorf("%w: %w: check the address, and that nats-server runs there", ErrAway, err)
}

// checkURLs returns the first credentials in a list of URLs.
func checkURLs(address string) (user *url.Userinfo, err error) {
	for part := range strings.SplitSeq(address, ",") {
		if part = strings.TrimSpace(part); part == "" {
			continue
		} else if !IsURL(part) {
			part = "nats://" + part
		}
		u, err := url.Parse(part)
		// A slash or comma in a password would make its start a host's name.
		if err != nil || u.Hostname() == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") ||
			u.User == nil && !strings.Contains(Name(address), u.Host) {
			return nil, errors.New("it is not a valid URL: write nats://HOST:PORT, with %-escapes in any password")
		}
		if !slices.Contains([]string{"nats", "tls", "ws", "wss"}, u.Scheme) {
			return nil, errors.New("a hub's URL starts with nats:// or tls://")
		}
		user = cmp.Or(user, u.User)
	}
	return user, nil
}

// credentials reads the variables that the nats command reads.
func credentials(user *url.Userinfo) (options []nats.Option, err error) {
	name, password := os.Getenv("NATS_USER"), os.Getenv("NATS_PASSWORD")
	if user != nil {
		name = user.Username()
		if given, ok := user.Password(); ok {
			password = given
		}
	}
	if token := cmp.Or(name, os.Getenv("NATS_TOKEN")); name != "" && password != "" {
		options = append(options, nats.UserInfo(name, password))
	} else if token != "" {
		options = append(options, nats.Token(token))
	}
	files := []struct {
		variable, holds string
		option          func(path string) (nats.Option, error)
	}{
		{"NATS_CREDS", "a credentials file", func(path string) (nats.Option, error) { return nats.UserCredentials(path), nil }},
		{"NATS_NKEY", "a file with a user's seed", nats.NkeyOptionFromSeed},
		{"NATS_CA", "a PEM certificate", func(path string) (nats.Option, error) { return nats.RootCAs(path), nil }},
		{"NATS_CERT", "a PEM certificate, whose key NATS_KEY names", func(path string) (nats.Option, error) {
			return nats.ClientCert(path, os.Getenv("NATS_KEY")), nil
		}},
	}
	for _, f := range files {
		path := os.Getenv(f.variable)
		if path == "" {
			continue
		}
		// The cause would quote the value, which may be the secret itself by mistake.
		option, err := f.option(path)
		if err != nil || option(&nats.Options{}) != nil {
			return nil, fmt.Errorf("%s cannot be used: set it to the path of %s", f.variable, f.holds)
		}
		options = append(options, option)
	}
	return options, nil
}
