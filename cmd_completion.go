// solo completion. Each shell's script only asks solo, as
//
//	solo completion --word=CURRENT -- EARLIER...
//
// and gets a line for each candidate: the word, a tab, its description. With no
// line the shell offers files. So completions follow the tables and a saved
// script never goes stale. Answering uses no network and runs no program.

package main

import (
	"io"
	"slices"
	"strings"
)

const completionHelp = `Add one line to the shell's start-up file:
  bash        eval "$(solo completion bash)"
  zsh         eval "$(solo completion zsh)"      (after compinit)
  fish        solo completion fish | source
  powershell  solo completion powershell | Out-String | Invoke-Expression`

// Bash cuts its own words at "=" and ":", so the script splits the line itself
// and takes off each candidate what bash will not replace.
const bashCompletion = `_solo() {
	local line=${COMP_LINE:0:COMP_POINT} words word
	read -ra words <<<"$line."
	local last=$((${#words[@]} - 1))
	local current=${words[last]%.}
	COMPREPLY=()
	while IFS=$'\t' read -r word _; do
		[ -z "$word" ] || COMPREPLY+=("${word#"${current%"$2"}"}")
	done <<<"$("${1/#\~/$HOME}" completion "--word=$current" -- "${words[@]:1:last-1}" 2>/dev/null)"
}
complete -o default -F _solo solo
`

const zshCompletion = `#compdef solo
_solo() {
	local -a found
	found=(${(f)"$(${~words[1]} completion "--word=$PREFIX" -- "${(@Q)words[2,CURRENT-1]}" 2>/dev/null)"})
	found=("${(@)${(@)found//:/\\:}/$'\t'/:}")
	if (( $#found )); then
		_describe solo found
	else
		compset -P '--[^=]#='
		_files
	fi
}
if [[ $funcstack[1] == _solo ]]; then _solo; else compdef _solo solo; fi
`

const fishCompletion = `function __solo_complete
	set -l words (commandline -opc)
	set -l current (commandline -ct)
	set -l solo (string replace -r '^~' $HOME -- $words[1])
	set -g __solo_found ($solo completion "--word=$current" -- $words[2..] 2>/dev/null)
	set -q __solo_found[1]
end
complete -c solo -f -n __solo_complete -a '$__solo_found'
`

const powerShellCompletion = `Register-ArgumentCompleter -Native -CommandName solo, solo.exe -ScriptBlock {
	param($current, $command, $cursor)
	$earlier = @($command.CommandElements | Select-Object -Skip 1 |
		Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { $_.Extent.Text })
	& $command.GetCommandName() completion "--word=$current" '--' @earlier 2>$null | ForEach-Object {
		$word, $help = $_.Split([char]9)
		[Management.Automation.CompletionResult]::new($word, $word, 'ParameterValue', "$help ")
	}
}
`

func runCompletion(p *proc, args []string, subs []subcommand) error {
	if len(args) >= 2 && args[1] == "--" && strings.HasPrefix(args[0], "--word=") {
		var out strings.Builder
		for _, c := range completionsOf(p, subs, args[2:], strings.TrimPrefix(args[0], "--word=")) {
			out.WriteString(c.word + "\t" + c.help + "\n")
		}
		_, err := io.WriteString(p.stdout, out.String())
		return err
	}
	if err := wantWords(args, 1, 1); err != nil {
		return err
	}
	script := map[string]string{"bash": bashCompletion, "zsh": zshCompletion, "fish": fishCompletion,
		"powershell": powerShellCompletion, "pwsh": powerShellCompletion}[shellName(args[0])]
	if script == "" {
		return badWords("there is no completion for %q", args[0])
	}
	_, err := io.WriteString(p.stdout, script)
	return err
}

type shellCandidate struct{ word, help string }

// completionsOf lists what current may become, after the earlier arguments.
func completionsOf(p *proc, subs []subcommand, earlier []string, current string) (found []shellCandidate) {
	offer := func(prefix, help string, words ...string) {
		for _, word := range words {
			if word = prefix + word; strings.HasPrefix(word, current) && needsNoQuotes(word) {
				found = append(found, shellCandidate{word, help})
			}
		}
	}
	var sub subcommand
	flags := newConfig().settings()
	if i := slices.IndexFunc(subs, func(s subcommand) bool { return len(earlier) > 0 && s.name == earlier[0] }); i >= 0 {
		sub, earlier = subs[i], earlier[1:]
		flags = sub.allFlags(flags)
	}
	name, _, hasValue := strings.Cut(current, "=")
	switch wanting := flagWantingValue(flags, earlier); {
	case slices.Contains(earlier, "--"):
	case wanting != nil:
		offer("", "", flagValues(p, *wanting, earlier[:len(earlier)-1])...)
	case hasValue:
		if s := flagWantingValue(flags, []string{name}); s != nil {
			offer(name+"=", "", flagValues(p, *s, earlier)...)
		}
	case strings.HasPrefix(current, "-"):
		for _, s := range flags {
			if s.traits&fileOnly == 0 {
				offer("--", s.help, s.name)
			}
		}
	case len(earlier) > 0:
	case sub.name == "" || sub.name == "help":
		for _, s := range subs {
			offer("", s.help, s.name)
		}
	default:
		offer("", "", sub.verbs...)
	}
	return found
}

// allFlags returns the flags that s takes, given solo's own.
func (s subcommand) allFlags(settings []setting) []setting {
	own := s.ownFlags()
	if s.settings {
		return slices.Concat(own, settings)
	}
	if _, listed := findFlag(own, "help"); listed {
		return own
	}
	return append(slices.Clip(own), setting{name: "help", help: "print the help"})
}

// flagWantingValue returns the flag that ends args, if its value is still to come.
func flagWantingValue(flags []setting, args []string) *setting {
	if len(args) == 0 || !strings.HasPrefix(args[len(args)-1], "-") {
		return nil
	}
	if s, known := findFlag(flags, strings.TrimLeft(args[len(args)-1], "-")); known && s.arg != "" {
		return &s
	}
	return nil
}

// flagValues lists a flag's choices; for a model, those of the cached listing.
func flagValues(p *proc, s setting, earlier []string) []string {
	if s.name != "provider" && s.name != "model" {
		return s.choices()
	}
	cfg := newConfig()
	line, _ := splitArgs(cfg.settings(), earlier, false)
	cfg.load(p, line.flags) // whatever can be read will do
	if s.name == "provider" {
		all, _ := cfg.allProviders()
		return providerNames(all)
	}
	if c, err := newClient(p, cfg); err == nil {
		return c.modelIDs()
	}
	return nil
}

// needsNoQuotes keeps what a server calls a model from becoming shell syntax.
func needsNoQuotes(word string) bool { return madeOf(word, "-_./:=@+") && word[0] != '@' }
