# Works with GNU make 3.81, which macOS ships.

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
RUN     ?= .
PKG     ?= ./...
RACE    ?= -race

TOOLS_BIN := $(shell hack/tools.sh --bin)
SERVERS   := kubernetes etcd vault

.DEFAULT_GOAL := help
.PHONY: help build tools test lint generate verify demo dev clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "  make %-9s %s\n", $$1, $$2 }' Makefile

demo: DEMO_FLAGS :=
dev: DEMO_FLAGS := -keep
demo: ## Show a push, a rotation and a pull on real servers
dev: ## Run the demo and leave its servers up until Ctrl-C
demo dev:
	@hack/tools.sh $(SERVERS)
	@echo "Building keyferry and the demo; the first time takes a few minutes."
	@go build -ldflags '-X main.version=$(VERSION)' -o bin/ ./cmd/keyferry ./test/demo
	@KEYFERRY_BINARY="$(CURDIR)/bin/keyferry" exec bin/demo $(DEMO_FLAGS)

build: ## Build bin/keyferry
	go build -ldflags '-X main.version=$(VERSION)' -o bin/keyferry ./cmd/keyferry

# The pattern travels in the environment, so that the shell leaves it alone.
test: export KEYFERRY_RUN := $(value RUN)
test: tools ## Run every test with the race detector; narrow with RUN=Pattern or PKG=./path
	@[ -z "$(RACE)" ] || [ "$$(go env GOOS)" = darwin ] || [ "$$(go env CGO_ENABLED)" = 1 ] || \
		{ echo "The race detector needs cgo: install a C compiler, or run 'make test RACE='." >&2; exit 1; }
	go build $(RACE) -o bin/test/keyferry ./cmd/keyferry
	@[ -x "$(TOOLS_BIN)/kube-apiserver-old" ] || export KEYFERRY_SKIP_OLD_KUBERNETES=1; set -x; \
		KEYFERRY_BINARY="$(CURDIR)/bin/test/keyferry" go test $(RACE) -count=1 -timeout=20m -run "$$KEYFERRY_RUN" $(PKG)

tools: ## Install the servers that tests run; after this, plain go test works
	@hack/tools.sh $(SERVERS) moto helm kubernetes-old

lint: ## Run go vet and golangci-lint
	@hack/tools.sh golangci-lint
	go vet -tags corpus $(PKG)
	"$(TOOLS_BIN)/golangci-lint" run --allow-serial-runners $(PKG)

generate: ## Regenerate the code and CRDs that follow from api/
	@hack/tools.sh controller-gen
	CONTROLLER_GEN="$(TOOLS_BIN)/controller-gen" hack/generate.sh

verify: ## Check that generated files and go.mod are current; changes nothing
	@hack/tools.sh controller-gen
	CONTROLLER_GEN="$(TOOLS_BIN)/controller-gen" hack/verify.sh

clean: ## Remove bin/; the tool cache stays
	rm -rf bin
