package testenv

import (
	"errors"
	"net/http"
	"strings"
)

// Moto is an AWS emulator. It accepts any credentials.
type Moto struct {
	// URL is the endpoint of every service.
	URL     string
	Process *Process
}

// StartMoto starts moto and waits until it answers.
func StartMoto() (*Moto, error) {
	path, err := Tool("moto_server")
	if err != nil {
		return nil, err
	}
	m := &Moto{}
	m.Process, err = StartListening(1, func(addrs []string) ProcessOptions {
		m.URL = "http://" + addrs[0]
		return ProcessOptions{
			Path: path,
			Args: []string{"-H", "127.0.0.1", "-p", portOf(addrs[0])},
			Env:  []string{"PYTHONUNBUFFERED=1"},
			Ready: func(p *Process) error {
				// Its own word, since another moto may have taken the port.
				if !strings.Contains(p.Logs(), "Running on "+m.URL) {
					return errors.New("not listening yet")
				}
				return m.Reset()
			},
		}
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

// Reset erases everything that moto holds.
func (m *Moto) Reset() error {
	_, err := fetch(plainClient(), http.MethodPost, m.URL+"/moto-api/reset")
	return err
}

// Stop ends the server. It can be repeated.
func (m *Moto) Stop() { m.Process.Kill() }
