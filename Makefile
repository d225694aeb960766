export CGO_ENABLED = 0
GO ?= go
STATICCHECK = honnef.co/go/tools/cmd/staticcheck@v0.8.2

.PHONY: build test lint bench soak eval clean

# The new binary is renamed into place, so one that is running is not disturbed.
build:
	$(GO) build -trimpath -ldflags='-s -w' -o solo.new .
	mv -f solo.new solo

test:
	$(GO) test -count=1 -parallel=8 .

lint:
	@unformatted=$$(gofmt -l .); [ -z "$$unformatted" ] || { echo "run gofmt on: $$unformatted"; exit 1; }
	for os in linux darwin windows; do GOOS=$$os $(GO) vet . && GOOS=$$os $(GO) build -o /dev/null . || exit; done
	$(GO) run $(STATICCHECK) .
	for script in $(wildcard scripts/*.go); do $(GO) vet $$script && $(GO) run $(STATICCHECK) $$script || exit; done

# BENCH narrows it, as in: make bench BENCH=Ledger
bench:
	$(GO) test -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 1x -timeout 30m .

clean:
	rm -rf solo solo.new solo.exe dist
