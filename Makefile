.PHONY: build install release test-installed run test lint soak

# Matrix encryption, in pure Go.
export GOFLAGS += -tags=goolm

build:
	CGO_ENABLED=0 go build -trimpath -o bin/reprise ./cmd/reprise

install:
	CGO_ENABLED=0 go install -trimpath ./cmd/reprise

release:
	deploy/release

test-installed:
	.ci/installed

run: build
	@bin/reprise chat

# The conversations go first: they take longest, and mostly wait.
test:
	go test -count=1 -p 3 -parallel 8 -timeout 14m ./internal/e2e ./...

lint:
	test -z "$$(gofmt -l . | tee /dev/stderr)"
	go vet ./...
	golangci-lint run

# Needs REPRISE_TEST_POSTGRES. SOAK='-soak.restart="pg_ctl restart …" -soak.seed=2' passes more.
soak:
	go test -count=1 -v -timeout 30m ./internal/e2e -run '^TestSoak$$/postgres' -soak.conversations=2000 -soak.kills=100 $(SOAK)
