# What is generated from protocol/openrpc.json. The C table is a product of the build. The
# TypeScript and the manual's table are committed, so `make protocol` writes them.
.PHONY: protocol lint-protocol

PROTOCOL_DESCRIPTION = protocol/openrpc.json tools/protocol/openrpc.lua

$(BUILD)/%_table.c: tools/protocol/%_table.lua $(PROTOCOL_DESCRIPTION) | libraries
	@mkdir -p $(@D)
	@$(LUA) $< > $@

$(BUILD)/protocol.ts: tools/protocol/typescript.lua $(PROTOCOL_DESCRIPTION)
	@mkdir -p $(@D)
	@$(LUA) $< > $@

$(BUILD)/protocol.md: tools/protocol/manual.lua $(PROTOCOL_DESCRIPTION) docs/protocol.md
	@mkdir -p $(@D)
	@$(LUA) $< > $@

protocol: $(BUILD)/protocol.ts $(BUILD)/protocol.md
	cp $(BUILD)/protocol.ts clients/js/src/protocol.ts
	cp $(BUILD)/protocol.md docs/protocol.md

lint-protocol: $(BUILD)/protocol.ts $(BUILD)/protocol.md
	@diff -u clients/js/src/protocol.ts $(BUILD)/protocol.ts && \
	    diff -u docs/protocol.md $(BUILD)/protocol.md || \
	    { echo "Stale, or edited by hand. Change protocol/openrpc.json, and run: make protocol" >&2; exit 1; }
