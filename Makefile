PYTHON ?= python3
# Resolved before .venv/bin joins PATH, and past any active virtual environment.
INTERPRETER := $(shell $(PYTHON) -c 'import os, sys; print(os.path.realpath(sys.executable))')
FINGERPRINT := $(firstword $(shell { echo $(INTERPRETER); $(INTERPRETER) -VV; cat requirements.txt tests/requirements.txt; } | cksum))
INSTALLED := .venv/installed-$(FINGERPRINT)
COLLECTION := .build/ansible_collections/kubenodes/openstack
PYTEST := .venv/bin/pytest --numprocesses 3 --dist worksteal
QEMU := tests/guest/test_qemu.py
WITHOUT_GUESTS := --ignore $(QEMU) --ignore tests/cluster tests
WITH_GUESTS = KUBESPRAY="$(abspath $(KUBESPRAY))" .venv/bin/python -m tests.cluster
CLUSTER_PACKAGES := debootstrap e2fsprogs genisoimage iproute2 nftables openssh-client procps socat

export PATH := $(CURDIR)/.venv/bin:$(PATH)
export ANSIBLE_COLLECTIONS_PATH := $(CURDIR)/.build
# Ansible's own import warns on every start.
export PYTHONWARNINGS := ignore:DSA is deprecated

.PHONY: demo test unit lint campaign guest cluster cluster-bench cluster-setup bench docs sandbox down setup

demo: sandbox  ## Provision 3 masters and 3 nodes in the sandbox, and show them
	eval "$$(.venv/bin/python -m tests.sandbox env)" && \
	  ansible-playbook -i docs/examples/demo kubenodes.openstack.provision

test: lint demo  ## All that CI runs
	$(PYTEST) -m "not campaign" $(WITHOUT_GUESTS)

unit: setup  ## The pure logic alone
	.venv/bin/pytest tests/unit

lint: setup
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	ANSIBLE_LINT_SKIP_SCHEMA_UPDATE=1 .venv/bin/ansible-lint --offline --profile production
	.venv/bin/python -m tests.sanity

campaign: sandbox  ## Every kill point, fault, scenario and version
	$(PYTEST) -m campaign $(WITHOUT_GUESTS)

guest: sandbox  ## Real guests under QEMU. Needs root.
	.venv/bin/pytest $(QEMU)

cluster: cluster-setup  ## Real kubespray on real guests. Needs root, and KUBESPRAY=path. SCENARIO selects tests by name.
	$(WITH_GUESTS) .venv/bin/pytest --capture=no --exitfirst -k "$(SCENARIO)" tests/cluster

cluster-bench: cluster-setup  ## A worker's replacement on those guests, by roll and by kubespray's documented steps
	$(WITH_GUESTS) .venv/bin/python -m tests.cluster.benchmark

cluster-setup: sandbox
	@test -f "$(KUBESPRAY)/cluster.yml" || { echo "Pass KUBESPRAY=path, a checkout of kubespray."; exit 2; }
	dpkg --status $(CLUSTER_PACKAGES) >/dev/null 2>&1 || { apt-get update && apt-get install --yes $(CLUSTER_PACKAGES); }

bench: sandbox  ## Us and the peers side by side. BENCH passes options.
	PYTHONPATH=.build .venv/bin/python -m tests.benchmarks $(BENCH)

docs: setup  ## Write the variable table and the roles' argument specs
	PYTHONPATH=.build .venv/bin/python -m tests.variable_docs

sandbox: setup
	.venv/bin/python -m tests.sandbox up

down: setup  ## Stop the sandbox
	.venv/bin/python -m tests.sandbox down

setup: $(INSTALLED) $(COLLECTION)

$(INSTALLED):
	@$(INTERPRETER) -c 'import sys; sys.version_info >= (3, 15) or sys.exit(f"PYTHON=$(PYTHON) is {sys.version.split()[0]}, expected 3.15 or later.")'
	$(INTERPRETER) -m venv --clear .venv
	.venv/bin/pip install --quiet uv
	.venv/bin/uv pip install --quiet --compile-bytecode --python .venv --requirement tests/requirements.txt
	touch $@

# Ansible finds a collection only under ansible_collections/NAMESPACE/NAME.
$(COLLECTION):
	mkdir -p $@
	for part in galaxy.yml meta playbooks plugins roles; do ln -s ../../../../$$part $@/$$part; done
