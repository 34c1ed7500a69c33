.PHONY: build install release test-installed run test race lint bench soak

# goolm is Matrix encryption in pure Go. Builds and tests take the same flags, so that they share a cache.
export GOFLAGS += -tags=goolm -trimpath
export CGO_ENABLED = 0

build:
	go build -o bin/reprise ./cmd/reprise

install:
	go install ./cmd/reprise

release:
	deploy/release

test-installed:
	.ci/installed

run: build
	@bin/reprise chat

# The conversations go first: they take longest, and mostly wait.
test:
	go test -count=1 -p 3 -parallel 8 -timeout 14m ./internal/e2e ./...

# The binary that the conversations run has the detector too, and reports to their logs.
race:
	mkdir -p bin
	CGO_ENABLED=1 GOFLAGS="$(GOFLAGS) -race" go test -v -count=1 -p 2 -parallel 3 -timeout 60m ./internal/e2e ./... >bin/race.log 2>&1; \
		status=$$?; grep -E '^(ok|FAIL)|--- FAIL' bin/race.log; ! grep -A 30 'WARNING: DATA RACE' bin/race.log && exit $$status

lint:
	test -z "$$(gofmt -l . | tee /dev/stderr)"
	go vet ./...
	golangci-lint run

# BENCH=Features/chart chooses some.
BENCH = .
bench:
	go test -p 1 -timeout 60m -run '^$$' -bench '$(BENCH)' -benchtime 1x ./internal/e2e ./bot

# Needs REPRISE_TEST_POSTGRES. SOAK='-soak.restart="pg_ctl restart …" -soak.seed=2' passes more.
soak:
	go test -count=1 -v -timeout 30m ./internal/e2e -run '^TestSoak$$/postgres' -soak.conversations=2000 -soak.kills=100 $(SOAK)
