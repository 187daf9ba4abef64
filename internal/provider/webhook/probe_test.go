package webhook

import "testing"

func TestTheDefaultPortFollowsTheScheme(t *testing.T) {
	for address, want := range map[string]string{
		"http://example.com/{{ .remoteRef.key }}": "example.com:80",
		"https://user@example.com":                "example.com:443",
		"http://[::1]:8080?q":                     "[::1]:8080",
	} {
		server, err := fixedServer(address)
		if err != nil {
			t.Fatal(err)
		}
		if got := hostAndPort(server); got != want {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
	}
}
