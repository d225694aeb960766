package main

import (
	"context"
	"os/exec"
)

func landCheck(ctx context.Context, p *proc, c *config, command string) func(string) error {
	return func(dir string) error {
		cmd := exec.CommandContext(ctx, "sh", "-c", command)
		cmd.Dir, cmd.Env = dir, p.env
		out, err := cmd.CombinedOutput()
		if err != nil {
			e := ledgerFail("CHECK_FAILED", "the check failed on the merged result: %v", err)
			e.Output = string(out)
			return e
		}
		return nil
	}
}
