// The shape of the project: its layers, its dependencies, and reference pages
// that equal the tables they describe.

package main

import (
	"cmp"
	"flag"
	"fmt"
	"go/ast"
	goparser "go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// layers lists the families, lowest first. A file's family is its name up to the first underscore.
var layers = []string{
	"text sys git config message event http exec link",
	"sess wire guard edit undo mcp ext ledger lineedit render",
	"loop",
	"cmd repl oneshot setup work dashboard",
	"main",
}

func familyOf(file string) string {
	family, _, _ := strings.Cut(strings.TrimSuffix(file, ".go"), "_")
	return family
}

func layerOf(family string) int {
	return slices.IndexFunc(layers, func(row string) bool { return slices.Contains(strings.Fields(row), family) })
}

func parseSources(t *testing.T) map[string]*ast.File {
	names, _ := filepath.Glob("*.go")
	files := map[string]*ast.File{}
	for _, name := range names {
		file, err := goparser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		files[name] = file
	}
	return files
}

// declared lists a file's top-level names; a method counts as a use of its type.
func declared(file *ast.File) (names []string) {
	for _, decl := range file.Decls {
		switch d := decl.(type) {
		case *ast.FuncDecl:
			if d.Recv == nil {
				names = append(names, d.Name.Name)
			}
		case *ast.GenDecl:
			for _, spec := range d.Specs {
				if s, ok := spec.(*ast.TypeSpec); ok {
					names = append(names, s.Name.Name)
				} else if s, ok := spec.(*ast.ValueSpec); ok {
					for _, name := range s.Names {
						names = append(names, name.Name)
					}
				}
			}
		}
	}
	return names
}

func TestFamiliesKeepToTheirLayers(t *testing.T) {
	files, owner := parseSources(t), map[string]string{}
	for name, file := range files {
		if strings.HasSuffix(name, "_test.go") {
			delete(files, name)
			continue
		}
		if layerOf(familyOf(name)) < 0 {
			t.Errorf("%s is in no layer", name)
		}
		for _, id := range declared(file) {
			owner[id] = familyOf(name)
		}
	}
	uses := map[string]map[string]string{} // family, family that it uses, an example
	for name, file := range files {
		from := familyOf(name)
		for _, id := range file.Unresolved {
			to := owner[id.Name]
			if to == "" || to == from {
				continue
			}
			if layerOf(to) > layerOf(from) {
				t.Errorf("%s reaches up to %s for %s", name, to, id.Name)
			}
			if uses[from] == nil {
				uses[from] = map[string]string{}
			}
			uses[from][to] = name + " uses " + id.Name
		}
	}
	var walk func(path, why []string)
	walk = func(path, why []string) {
		for next, example := range uses[path[len(path)-1]] {
			if next == path[0] {
				t.Errorf("a cycle: %s; %s", strings.Join(why, "; "), example)
			} else if layerOf(next) == layerOf(path[0]) && next > path[0] && !slices.Contains(path, next) {
				walk(append(path, next), append(why, example))
			}
		}
	}
	for family := range uses {
		walk([]string{family}, nil)
	}
}

func TestDependencies(t *testing.T) {
	allowed := regexp.MustCompile(`^([a-z0-9/]+|golang\.org/x/(sys(/unix|/windows)?|term))$`)
	for name, file := range parseSources(t) {
		for _, spec := range file.Imports {
			if path, _ := strconv.Unquote(spec.Path.Value); !allowed.MatchString(path) {
				t.Errorf("%s imports %s", name, path)
			}
		}
	}
	mod, _ := readText("go.mod")
	wantEqual(t, fmt.Sprint(regexp.MustCompile(`(?m)^\s*(?:require )?\S+\.\S+/\S+`).FindAllString(string(mod), -1)), "[\tgolang.org/x/sys \tgolang.org/x/term]")
}

var updateDocs = flag.Bool("update", false, "rewrite docs/reference.md")

func referencePage(t *testing.T) string {
	code := func(text string) string {
		if text = strings.TrimSpace(text); text == "" {
			return ""
		}
		return "`" + text + "`"
	}
	var page strings.Builder
	row := func(cells ...string) {
		for _, cell := range cells {
			page.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
		}
		page.WriteString("|\n")
	}
	table := func(title, intro string, heads ...string) {
		page.WriteString("\n## " + title + "\n\n" + intro + "\n\n")
		row(heads...)
		page.WriteString(strings.Repeat("|---", len(heads)) + "|\n")
	}
	page.WriteString("# Reference\n\nThis page is made from the tables in the code: `go test -run Reference -update`.\n")

	table("Subcommands", "Each takes `--help`.", "Subcommand", "Does")
	for _, sub := range subcommands() {
		row(code("solo "+sub.name+" "+sub.args), sub.help)
	}
	table("Settings", "[Configuration](configuration.md) says which source wins. \"Project\" says what a project's config may do without `solo trust`.",
		"Flag", "Variable", "Config key", "Project", "Meaning")
	for _, s := range newConfig().settings() {
		form, variable, key := code(s.flagForm()), strings.TrimSpace(code(s.variable())+" "+code(s.alsoAs)), code(s.key())
		if s.traits&flagOnly != 0 {
			variable, key = "", ""
		} else if s.traits&fileOnly != 0 {
			form, variable = "", ""
		}
		row(form, variable, key, map[trait]string{harmless: "set", tightens: "tighten"}[s.traits&(harmless|tightens)], s.describe())
	}
	table("Slash commands", "They work in the REPL and as a task, as in `solo /cost`.", "Command", "Does")
	w := newWorld(t)
	cfg, _, err := loadConfig(w.proc(), []string{"--no-session"}, 0)
	w.check(err)
	r := new(repl)
	r.agent, err = newAgent(t.Context(), w.proc(), cfg, func(event) {})
	w.check(err)
	defer r.close(nil)
	for _, s := range r.slashes() {
		row(code("/"+s.name+" "+s.args), s.help)
	}
	table("Presets", "Choose one with `--provider`, or by its address.", "Provider", "Address", "Dialect", "Key variable")
	for _, v := range presets() {
		row(code(v.name), code(v.Endpoint), cmp.Or(v.API, "chat"), code(strings.Join(v.keyVariables(), "`, `")))
	}
	return page.String()
}

func TestReferenceEqualsTheTables(t *testing.T) {
	const path = "docs/reference.md"
	want := referencePage(t)
	if *updateDocs {
		os.WriteFile(path, []byte(want), 0o644)
	}
	if got, _ := readText(path); string(got) != want {
		t.Errorf("%s is out of date; run go test -run Reference -update", path)
	}
}

func TestDocLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("docs/*.md")
	readme, _ := readText("README.md")
	for _, page := range append(pages, "README.md") {
		text, _ := readText(page)
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)[#)]`).FindAllStringSubmatch(string(text), -1) {
			if !exists(filepath.Join(filepath.Dir(page), link[1])) {
				t.Errorf("%s links to %s", page, link[1])
			}
		}
		if page != "README.md" && !strings.Contains(string(readme), "("+filepath.ToSlash(page)+")") {
			t.Errorf("the README does not list %s", page)
		}
	}
}
