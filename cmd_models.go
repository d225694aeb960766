// solo models: what the endpoint offers.

package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

func runModels(p *proc, args []string) error {
	cfg, words, err := loadConfig(p, args, 1)
	if err != nil {
		return err
	}
	return printModels(p, cfg, strings.Join(words, " "))
}

func printModels(p *proc, cfg *config, filter string) error {
	cfg, _, err := pinnedConfig(p, cfg)
	if err != nil {
		return err
	}
	c, err := newClient(p, cfg)
	if err != nil {
		return err
	}
	table, err := modelTable(context.Background(), c, filter, func(e event) { p.warn("%s", e.Text) })
	fmt.Fprint(p.stdout, plain(table))
	return err
}

func modelTable(ctx context.Context, c *client, filter string, emit listener) (string, error) {
	models, err := c.models(ctx, c.cfg.refreshModels)
	switch {
	case len(models) == 0 && err != nil:
		return "", err
	case len(models) == 0 && c.cfg.offline:
		return "", withHint(errors.New("no model listing is cached"), "run it once without --offline")
	case err != nil:
		emit.notice("showing what was known before: %v", err)
	}
	rows := [][]string{{"MODEL", "CONTEXT", "$/M IN", "$/M OUT"}}
	for _, m := range matchingModels(models, filter) {
		rows = append(rows, m.row())
	}
	if len(rows) == 1 {
		return "", fmt.Errorf("none of the endpoint's %s matches %q", count(len(models), "model"), filter)
	}
	return columns(rows), nil
}

// matchingModels returns, by id, the models whose id has every word of filter.
func matchingModels(models []modelInfo, filter string) []modelInfo {
	words := strings.Fields(strings.ToLower(filter))
	models = slices.DeleteFunc(slices.Clone(models), func(m modelInfo) bool {
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(strings.ToLower(m.ID), word) })
	})
	sortBy(models, func(a, b modelInfo) int { return strings.Compare(a.ID, b.ID) })
	return models
}

func (m modelInfo) row() []string {
	row := []string{oneLine(m.ID, 200), "-", "-", "-"}
	if m.Context > 0 {
		row[1] = strconv.Itoa(m.Context)
	}
	for i, price := range []*float64{m.Input, m.Output} {
		if price != nil {
			row[2+i] = strconv.FormatFloat(math.Round(*price*1e4)/1e4, 'f', -1, 64)
		}
	}
	return row
}
