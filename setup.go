package main

import "context"

func setupSubcommands() []subcommand { return nil }

func offerSetup(p *proc, cfg *config) (bool, error) { return false, nil }

func (k *keyring) signedIn(ctx context.Context, s signIn) (credential, error) {
	return credential{Key: s.Token, Source: "a sign-in"}, nil
}
