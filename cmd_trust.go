// solo trust: the user vouches for the present content of a project's settings.

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

const trustHelp = `They can run programs and change where requests go, so read them first.
Trust ends when their content changes.`

func trustFlags(revoke *bool) []setting {
	return []setting{{name: "revoke", value: revoke, help: `end the trust, and forget the project's "always" answers to --confirm`}}
}

// runTrust loads no settings: trust in a file that breaks them must be revocable.
func runTrust(p *proc, args []string) error {
	var revoke bool
	_, err := parseFlags(args, 0, 0, trustFlags(&revoke)...)
	if err != nil {
		return err
	}
	cfg := &config{project: findProject(p.dir)}
	paths := []string{cfg.projectPath("config.json"), mcpProjectFile(cfg)}
	switch {
	case p.env.get(callerVariable) != "":
		return withHint(errors.New("trust is the user's to give, not an agent's"), `ask the user to run "solo trust"`)
	case p.statePath() == "":
		return errNoHome
	case revoke:
		return revokeTrust(p, cfg.project, paths)
	}
	var files []*jsonFile
	for _, path := range paths {
		if !exists(path) {
			continue
		}
		file, err := readJSONFile(path)
		if err != nil {
			return withHint(err, "nothing was trusted; mend the file first")
		}
		files = append(files, file)
	}
	if files == nil {
		p.warn("there is nothing to trust: %s has no .solo/config.json or .mcp.json", cfg.project)
	}
	for _, file := range files {
		if err := writeFile(p.trustPath(file.path), 0o600, []byte(trustRecord(file.path, file.text))); err != nil {
			return err
		}
		fmt.Fprint(p.stdout, visible(fmt.Sprintf("trusted %s, for as long as it reads:\n%s", file.path, endLine(string(file.text)))))
	}
	return nil
}

func revokeTrust(p *proc, project string, paths []string) error {
	var records []string
	for _, path := range paths {
		records = append(records, p.trustPath(path))
	}
	answers, _ := os.ReadDir(p.approvalsPath(project))
	for _, answer := range answers {
		records = append(records, filepath.Join(p.approvalsPath(project), answer.Name()))
	}
	for _, record := range records {
		if err := os.Remove(record); err != nil && !os.IsNotExist(err) {
			return err
		}
	}
	_, err := fmt.Fprintf(p.stdout, "%s is not trusted; forgot %s\n", visible(project), count(len(answers), `"always" answer`))
	return err
}
