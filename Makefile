export CGO_ENABLED = 0
export GOARM ?= 6
GO ?= go
STATICCHECK = honnef.co/go/tools/cmd/staticcheck@v0.8.2

# The last tag; with none, v0.0.0 and the commit; outside git, nothing.
VERSION := $(shell [ -e .git ] && { git describe --tags --match 'v[0-9]*' --abbrev=12 --dirty || \
	git describe --always --exclude '*' --abbrev=12 --dirty | sed 's/^/v0.0.0-g/'; } 2>/dev/null | tr -cd 'A-Za-z0-9.+-')

# These take over a megabyte off the binary: solo speaks HTTP/1.1 only, calls are
# inlined only in the packages where its time goes, generic functions get short
# names, and functions lie close together.
INLINED = runtime internal/runtime/... internal/abi internal/bytealg internal/byteorder internal/stringslite \
	internal/sync sync/... math/bits unicode/utf8 bytes strings bufio encoding/json encoding/binary
BUILDFLAGS = -trimpath -buildvcs=false -tags nethttpomithttp2 -gcflags='all=-l -d=maxshapelen=64' $(INLINED:%=-gcflags=%=) \
	-ldflags='-s -w -funcalign=4 -X main.release=$(VERSION)'

# Paths reach the recipes as variables of the shell, so that spaces and quotes are safe in them.
BINARY = solo$(shell $(GO) env GOEXE)
export BINARY PREFIX BINDIR DIR DESTDIR

.PHONY: build test lint bench soak eval dist install uninstall installdir clean

# The new binary is renamed into place, so one that is running is not disturbed.
build:
	@echo "building $$BINARY $(VERSION)"
	@$(GO) build $(BUILDFLAGS) -o "$$BINARY.new" .
	@mv -f "$$BINARY.new" "$$BINARY"

# Tests and benchmarks run the binary that is shipped.
BUILT = "$$(cd "$$(dirname "$$BINARY")" && pwd)/$$(basename "$$BINARY")"
GOTEST = SOLO_TEST_BINARY=$(BUILT) $(GO) test

# TESTFLAGS narrows it, as in: make test TESTFLAGS='-run Ledger'
test: build
	$(GOTEST) -count=1 -parallel=8 $(TESTFLAGS) .

# staticcheck is built for this machine, then told which system's files to read.
lint:
	@unformatted=$$(gofmt -l .); [ -z "$$unformatted" ] || { echo "run gofmt on: $$unformatted"; exit 1; }
	for os in linux darwin windows freebsd; do GOOS=$$os $(GO) vet . && GOOS=$$os $(GO) build -o /dev/null . || exit; done
	for os in linux darwin windows; do $(GO) run -exec "env GOOS=$$os" $(STATICCHECK) . || exit; done
	for script in $(wildcard scripts/*.go); do $(GO) vet $$script && $(GO) run $(STATICCHECK) $$script || exit; done

# BENCH narrows it, as in: make bench BENCH=Ledger
# It runs a copy, as an installed solo is. Linux caches the linker's own output in
# larger pieces, which shows as up to 1 MiB more of shared RSS.
bench: build
	tmp=$$(mktemp -d) && trap 'rm -rf "$$tmp"' EXIT && cp "$$BINARY" "$$tmp/solo" && \
	SOLO_TEST_BINARY=$$tmp/solo $(GO) test -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 1x -timeout 30m .

soak: build
	SOLO_SOAK=1000 $(GOTEST) -count=1 -timeout 2h -run Soak -v .

# EVAL narrows it and FLAGS go to solo, as in: make eval EVAL=crlf FLAGS='--model qwen3'
eval: build
	@$(GO) run scripts/eval.go -solo "$$BINARY" -run '$(value EVAL)' -- $(FLAGS)

# TARGETS narrows it, as in: make dist TARGETS=linux/amd64
dist:
	@$(GO) run scripts/dist.go -version '$(VERSION)' -targets '$(TARGETS)' -- $(BUILDFLAGS)

# places sets $bin and $share. The manual and the completions go under PREFIX,
# unless DIR or BINDIR names a folder for the binary alone.
places = set -e; umask 022; \
	expand() { case $$1 in '~' | '~/'*) printf %s "$$DESTDIR$$HOME$${1\#?}";; *) printf %s "$$DESTDIR$$1";; esac; }; \
	prefix=$${PREFIX:-'~/.local'}; \
	bin=$$(expand "$${DIR:-$${BINDIR:-$${prefix%/}/bin}}"); \
	share=$$([ -n "$$DIR$$BINDIR" ] || expand "$$prefix/share"); \
	name=$${BINARY\#\#*/}
extras = extra man/man1/solo.1 man; \
	extra bash-completion/completions/solo completion bash; \
	extra zsh/site-functions/_solo completion zsh; \
	extra fish/vendor_completions.d/solo.fish completion fish

install: build
	@$(places); \
	[ ! -d "$$bin/$$name" ] || { echo "$$bin/$$name is a folder; move it, or set DIR" >&2; exit 1; }; \
	mkdir -p "$$bin"; cp "$$BINARY" "$$bin/.solo.new"; chmod 755 "$$bin/.solo.new"; mv -f "$$bin/.solo.new" "$$bin/$$name"; \
	extra() { file=$$share/$$1; shift; mkdir -p "$${file%/*}"; $(BUILT) "$$@" >"$$file"; }; \
	if [ -n "$$share" ]; then $(extras); fi; \
	echo "installed $$bin/$$name"; \
	case :$$PATH: in *:"$$bin":*) ;; *) [ -n "$$DESTDIR" ] || echo "add $$bin to PATH";; esac

uninstall:
	@$(places); rm -f "$$bin/$$name"; \
	extra() { rm -f "$$share/$$1"; }; \
	if [ -n "$$share" ]; then $(extras); fi; \
	echo "removed $$bin/$$name"

installdir:
	@$(places); printf '%s\n' "$$bin"

clean:
	rm -rf solo solo.new solo.exe solo.exe.new dist
