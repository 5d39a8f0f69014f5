package connect

import (
	"os"
	"strings"
	"testing"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
)

func TestSettingsEscapeAndHideTheLogin(t *testing.T) {
	login := map[string][]byte{"username": []byte("o'b:\x1b"), "dbname": []byte("a b/c"), "password": []byte(`s3:\"cret`)}
	for _, test := range []struct {
		port         int
		show         bool
		shown, saved string
	}{
		{postgresPort, false, "psql 'postgresql://o%27b%3A%1B@localhost:1/a%20b%2Fc?sslmode=verify-full&", "*:*:*:o'b\\:\x1b:" + `s3\:\\"cret`},
		{postgresPort, true, "o%27b%3A%1B:s3%3A%5C%22cret@localhost:1/", "*:*:*:o'b\\:\x1b:" + `s3\:\\"cret`},
		{bitcoinv1.RPCPort, false, " https://localhost:1 ", "user = \"o'b:\x1b:" + `s3:\\\"cret"`},
	} {
		settings, err := (&Target{port: test.port, login: login}).Settings(t.TempDir(), 1, test.show)
		if text := settings.String(); err != nil || !strings.Contains(text, test.shown) || strings.Contains(text, "cret") != test.show || strings.Contains(text, "\x1b") {
			t.Errorf("%+v: got %v and\n%s", test, err, text)
		}
		if saved, err := os.ReadFile(settings.PasswordFile); err != nil || string(saved) != test.saved+"\n" {
			t.Errorf("%+v: the file holds %q: %v", test, saved, err)
		}
	}
}
