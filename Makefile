# Works with GNU make 3.81, which macOS ships.

VERSION  ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
RUN      ?= .
PKG      ?= ./...
RACE     ?= -race
JOBS     ?= $(shell expr $$(getconf _NPROCESSORS_ONLN) + 2)
FUZZTIME ?= 10s

TOOLS_BIN := $(shell hack/tools.sh --bin)
SERVERS   := kubernetes etcd vault
END_TO_END := test/(e2e/.*|crds)
# These start first, or the others would be done long before them.
LONGEST := test/e2e/(chart|migrate|pull)
# The packages whose tests start a server. make unit names them and leaves them out.
WITH_SERVERS := $(END_TO_END)|test/testenv|internal/(provider/(aws|crd|kubernetes|vault)|generator/(aws|vault)|cloud/awsauth)
# The race detector makes arithmetic and parsing many times slower, and has nothing to find in these.
UNWATCHED := golang.org/x/crypto/blowfish go.yaml.in/yaml/... $(addprefix crypto/internal/fips140/,bigmod mlkem edwards25519/...)
# Linking is much of what the tests take, and goes faster with no debugging data and no C.
NO_DWARF := -gcflags=all=-dwarf=false
RACE_FLAGS = $(if $(RACE),$(RACE) $(NO_DWARF) $(UNWATCHED:%='-gcflags=%=-dwarf=false -race=false'))
RELEASE   := go -C tools/release run .
PACKAGE    = -source "$(CURDIR)" -out "$(CURDIR)/dist" -version '$(VERSION)'

.DEFAULT_GOAL := help
.PHONY: help build tools unit test lint generate verify demo dev clean image push dist bench compare test-servers soak fuzz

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
unit test: export KEYFERRY_RUN := $(value RUN)
# Servers, tests and the linker all trade memory for time.
unit test: export GOGC := 400

# With no tool cache, a test that needs a server fails here for everyone.
unit: ## Run the tests that need no server; narrow with RUN=Pattern or PKG=./path
	@all=$$(go list -find $(PKG)) && \
		KEYFERRY_TOOLS=/make-unit-has-no-tools CGO_ENABLED=0 go test $(NO_DWARF) -vet=off -p $(JOBS) -run "$$KEYFERRY_RUN" \
			$$(echo "$$all" | grep -vE '/($(WITH_SERVERS))$$') && \
		echo "Left to make test, since they start servers:" $$(echo "$$all" | grep -oE '($(WITH_SERVERS))$$')

# The end-to-end tests drive a binary that has the race detector, and need none of their own. They mostly wait,
# so more packages run at once than there are cores. The detector would have each process sleep for a second at
# its end.
test: export GORACE := atexit_sleep_ms=0
test: export KEYFERRY_BINARY := $(CURDIR)/bin/test/keyferry
test: tools ## Run every test, with the race detector; narrow with RUN=Pattern or PKG=./path
	@[ -z "$(RACE)" ] || [ "$$(go env GOOS)" = darwin ] || [ "$$(go env CGO_ENABLED)" = 1 ] || \
		{ echo "The race detector needs cgo: install a C compiler, or run 'make test RACE='." >&2; exit 1; }
	go build $(RACE_FLAGS) -ldflags=-w -o bin/test/keyferry ./cmd/keyferry
	@[ -x "$(TOOLS_BIN)/kube-apiserver-old" ] || export KEYFERRY_SKIP_OLD_KUBERNETES=1; \
		all=$$(go list -find $(PKG)) || exit; status=0; \
		run() { packages=$$1; shift; [ -z "$$packages" ] || \
			go test "$$@" -vet=off -p $(JOBS) -count=1 -timeout=20m -run "$$KEYFERRY_RUN" $$packages || status=1; }; \
		run "$$(echo "$$all" | grep -E '/($(LONGEST))$$'; echo "$$all" | grep -E '/($(END_TO_END))$$')"; \
		run "$$(echo "$$all" | grep -vE '/($(END_TO_END))$$')" $(RACE_FLAGS); \
		exit $$status
ifeq ($(PKG),./...)
	go -C tools/release test -count=1 -run "$$KEYFERRY_RUN" .
endif

bench: ## Measure a fleet on real servers; optional: BASELINE=path/to/earlier/keyferry, flags in ARGS
	@hack/tools.sh $(SERVERS)
	go run ./test/bench $(if $(BASELINE),-baseline-binary "$(abspath $(BASELINE))") $(ARGS)

compare: ## Compare providers with ESO=path/to/binary; optional: ESO_CRDS=bundle.yaml, PKG=./path
	@[ -x "$(ESO)" ] || { echo "Bring a binary of External Secrets Operator: make compare ESO=path/to/binary" >&2; exit 1; }
	@hack/tools.sh kubernetes etcd
	go build -o bin/test/keyferry ./cmd/keyferry
	KEYFERRY_BINARY="$(CURDIR)/bin/test/keyferry" KEYFERRY_ESO="$(abspath $(ESO))" KEYFERRY_ESO_CRDS="$(abspath $(ESO_CRDS))" \
		go test -tags compare -vet=off -count=1 -timeout=30m -exec "$(CURDIR)/hack/loopback.sh" -run '^TestCompare' \
		$(if $(filter ./...,$(PKG)),$(addprefix ./,$(sort $(dir $(shell grep -rlx '//go:build compare' internal)))),$(PKG))

test-servers: ## Run providers against the real servers that make test leaves out
	@hack/tools.sh goiardi
	go test -tags realservers -vet=off -count=1 -run '^TestRealServer' \
		$(addprefix ./,$(sort $(dir $(shell grep -rlx '//go:build realservers' internal))))

soak: ## Run the model test for ten minutes
	@hack/tools.sh $(SERVERS) helm
	KEYFERRY_SOAK=10m go test -count=1 -run Model -timeout 30m ./test/e2e/model

fuzz: ## Run each fuzz target for FUZZTIME; narrow with PKG=./path
	hack/fuzz.sh '$(FUZZTIME)' $(PKG)

tools: ## Install the servers that tests run; after this, plain go test works
	@hack/tools.sh $(SERVERS) postgresql moto helm kubernetes-old

lint: ## Run go vet and golangci-lint
	@hack/tools.sh golangci-lint
	go vet -tags corpus,compare,record $(PKG)
	"$(TOOLS_BIN)/golangci-lint" run --allow-serial-runners $(PKG)
ifeq ($(PKG),./...)
	cd tools/release && "$(TOOLS_BIN)/golangci-lint" run --allow-serial-runners .
endif

generate: ## Regenerate code, CRDs, the plain manifest and the references
	@hack/tools.sh controller-gen helm
	CONTROLLER_GEN="$(TOOLS_BIN)/controller-gen" hack/generate.sh

verify: ## Check that generated files and go.mod are current; changes nothing
	@hack/tools.sh controller-gen helm
	CONTROLLER_GEN="$(TOOLS_BIN)/controller-gen" hack/verify.sh

image: ## Build dist/keyferry-image.tar for amd64 and arm64; narrow with PLATFORMS=linux/amd64
	$(RELEASE) image $(PACKAGE) -platforms '$(or $(PLATFORMS),linux/amd64 linux/arm64)'

push: ## Push that image to IMAGE=registry.example.com/keyferry:TAG
	$(RELEASE) push "$(CURDIR)/dist/keyferry-image.tar" '$(IMAGE)'

dist: ## Build archives and checksums in dist/ for Linux and macOS; narrow with PLATFORMS
	$(RELEASE) dist $(PACKAGE) -platforms '$(or $(PLATFORMS),linux/amd64 linux/arm64 darwin/amd64 darwin/arm64)'

clean: ## Remove bin/ and dist/; the tool cache stays
	rm -rf bin dist
