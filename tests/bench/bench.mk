# For example: make budgets BUDGET_FLAGS=--record
.PHONY: budgets
budgets:
	@tools/setup.sh build bench
	+@$(SUBMAKE) all
	ANIMD=$(abspath $(BUILD)/animd) $(PYTHON) tests/bench/budgets.py $(BUDGET_FLAGS)
