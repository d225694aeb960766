// solo edit and solo patch.

package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
)

const editHelp = "<<<<<<< SEARCH\nold lines\n=======\nnew lines\n>>>>>>> REPLACE\n\n" +
	"Each search must match whole lines, once. All blocks apply or none does.\nAn empty search makes a new file."

const patchHelp = "All of it applies or none does. In the agent's commands, apply_patch is the same."

func editFlags(all *bool) []setting {
	return []setting{{name: "all", value: all, help: "replace every match"}}
}

func runEdit(p *proc, args []string) error {
	var all bool
	words, err := parseFlags(args, 1, 1, editFlags(&all)...)
	if err != nil {
		return err
	}
	input, err := readEditInput(p)
	if err != nil {
		return err
	}
	blocks, err := parseEditBlocks(input)
	if err != nil {
		return err
	}
	return carryOutEdit(p, func(plan *editPlan) error {
		f, err := plan.open(words[0])
		for i := 0; err == nil && i < len(blocks); i++ {
			if err = f.applyBlock(blocks[i], all); err != nil {
				err = fmt.Errorf("%s: block %d: %w", f.name, i+1, err)
			}
		}
		return err
	})
}

func runPatch(p *proc, args []string) (err error) {
	input := strings.Join(args, "")
	switch {
	case len(args) == 0 || input == "-":
		input, err = readEditInput(p)
	case len(args) > 1 || !strings.Contains(input, "\n"):
		err = wantWords(args, 0, 0)
	}
	if err != nil {
		return err
	}
	parts, err := parsePatch(input)
	if err != nil {
		return err
	}
	return carryOutEdit(p, func(plan *editPlan) error {
		for _, part := range parts {
			if err := plan.applyPatch(part); err != nil {
				return fmt.Errorf("%s: %w", part.name, err)
			}
		}
		return nil
	})
}

func readEditInput(p *proc) (string, error) {
	if isTerminal(p.stdin) {
		return "", badWords("the change must come on stdin, from a pipe or a heredoc")
	}
	data, err := readAll(p.stdin, maxEditFile, "the input")
	switch input := string(data); {
	case strings.Contains(head(input, 8), "\x00"):
		return "", errors.New("the input is UTF-16 or binary; send it as UTF-8")
	case strings.Contains(input, "\r") && !strings.Contains(input, "\n"):
		return "", errors.New("the input's lines end in CR alone; use LF or CRLF")
	default:
		return input, err
	}
}

// carryOutEdit makes a plan, writes it and reports it.
func carryOutEdit(p *proc, prepare func(*editPlan) error) error {
	// Subagents may edit one file at the same moment. With no lock to be had, the edit goes ahead.
	cfg := &config{tmpdir: p.env.get("SOLO_TMPDIR")}
	if lock, err := waitLockFor(10*time.Second, cfg.ownScratch(p, "edit.lock")); err == nil {
		defer lock.Close()
	}
	plan := &editPlan{p: p}
	if err := prepare(plan); err != nil {
		return fmt.Errorf("nothing was changed: %w", err)
	}
	_, release := untilStopped() // a signal must not stop the writing halfway
	err := plan.commit()
	if release(); err == nil {
		_, err = io.WriteString(p.stdout, plain(plan.report()))
	}
	return err
}
