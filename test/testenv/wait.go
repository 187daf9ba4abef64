package testenv

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/keyferry/keyferry/test/hermetic"
)

// Timeout bounds every wait. It is spent only on failure, so it is long enough
// for a heavily loaded machine.
const Timeout = 2 * time.Minute

// TB is the part of testing.TB that this package uses.
type TB interface {
	Helper()
	Fatalf(format string, args ...any)
	Skip(args ...any)
}

// Eventually fails the test unless check returns nil within Timeout.
func Eventually(t TB, check func() error) {
	t.Helper()
	if err := Poll(context.Background(), check); err != nil {
		t.Fatalf("%v", err)
	}
}

// Poll calls check until it returns nil. When ctx ends or Timeout passes, it
// returns the last error.
func Poll(ctx context.Context, check func() error) error {
	start := time.Now()
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	for {
		err := check()
		if err == nil {
			return nil
		}
		// Notice quick changes quickly, without burning CPU on slow ones.
		pause := min(max(time.Since(start)/4, 10*time.Millisecond), 250*time.Millisecond)
		select {
		case <-ctx.Done():
			return fmt.Errorf("gave up after %s (%w): %w", time.Since(start).Round(time.Millisecond), context.Cause(ctx), err)
		case <-time.After(pause):
		}
	}
}

// plainClient keeps no connections, so none outlives a server.
func plainClient() *http.Client {
	return &http.Client{Transport: &http.Transport{
		DialContext: hermetic.DialContext, DisableKeepAlives: true, DisableCompression: true,
	}}
}

// fetch returns the body of a reply with status 200.
func fetch(client *http.Client, method, url string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), Timeout/4)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, url, http.NoBody)
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return "", err
	}
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s %s: %s: %s", method, url, response.Status, body)
	}
	return string(body), nil
}

func probe(client *http.Client, url string) error {
	_, err := fetch(client, http.MethodGet, url)
	return err
}

func poll(check func() error) error { return Poll(context.Background(), check) }
