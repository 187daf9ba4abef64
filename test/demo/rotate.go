package main

import "context"

func rotate(ctx context.Context, s *stage) error {
	login := newLogin()
	say("Kubernetes  changed the password in Secret database")
	took, err := timed(ctx, func() error { return s.setLogin(login) }, s.vaultHolds(ctx, databaseKey, login))
	if err != nil {
		return err
	}
	metadata, err := s.vaultVersion(ctx, databaseKey, 2)
	if err != nil {
		return err
	}
	say("Vault       %s: version 1 -> %d (new password, same username)", databaseKey, metadata.CurrentVersion)
	say("Took        %s", took)
	return nil
}
