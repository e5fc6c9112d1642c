# The JavaScript client and the viewer, which share one npm installation in clients/.
# The viewer's page has no rule of its own, so that plain `make` never needs Node.
.PHONY: viewer viewer-page viewer-if-possible js-tests lint-js format-js

NPM_INSTALLED = clients/node_modules/.installed
JS_CLIENT     = clients/js/dist/.built
VIEWER_BUNDLE = clients/viewer/dist/.built
NPM_PROGRAMS  = cd clients && PATH="$$PWD/node_modules/.bin:$$PATH" &&
JS_TESTS      = $(wildcard clients/js/test/*.test.js clients/viewer/test/*.test.js \
                  examples/arena/test/*.test.js)

$(NPM_INSTALLED): clients/package-lock.json
	cd clients && npm ci --include=dev
	@touch $@

# Bundlers must find the modules that `make wasm` fills in, even where it has not been run.
$(JS_CLIENT): $(NPM_INSTALLED) clients/js/tsconfig.json $(shell find clients/js/src)
	@echo "TSC clients/js"
	@$(NPM_PROGRAMS) tsc -p js
	@for name in sim recipes; do file=$(@D)/wasm/$${name}_binary.js; \
	    [ -f $$file ] || echo 'export default "";' > $$file; done
	@touch $@

$(VIEWER_BUNDLE): $(JS_CLIENT) clients/viewer/bundle.js $(shell find clients/viewer/src) \
                  $(wildcard clients/js/dist/wasm/recipes_binary.js)
	@echo "BUNDLE clients/viewer"
	@node clients/viewer/bundle.js
	@touch $@

viewer-page: $(VIEWER_BUNDLE)
	@:

viewer:
	@tools/setup.sh build viewer
	+@$(SUBMAKE) viewer-page
	+@$(SUBMAKE) all

viewer-if-possible:
	+@tools/setup.sh viewer && npm_config_fetch_retries=0 $(SUBMAKE) viewer-page || \
	    echo "Going on without the viewer. To try again, run: make viewer" >&2

# For example: make js-tests JS_TESTS=clients/js/test/timeline.test.js
js-tests:
	@tools/setup.sh build viewer browser arena
	+@$(SUBMAKE) wasm
	+@$(SUBMAKE) viewer-page
	+@$(SUBMAKE) all arena-files
	ANIMD=$(abspath $(BUILD)/animd) node --test --test-reporter=spec $(JS_TESTS)

lint-js: $(JS_CLIENT)
	@$(NPM_PROGRAMS) tsc -p viewer
	@$(NPM_PROGRAMS) eslint --max-warnings 0 .
	@clients/node_modules/.bin/eslint --max-warnings 0 -c clients/eslint.config.js tests/bench/peers
	@$(NPM_PROGRAMS) prettier --log-level warn --check '{js,viewer}/{src,test}/**' '{.,viewer}/*.js'

format-js: $(NPM_INSTALLED)
	@$(NPM_PROGRAMS) prettier --log-level warn --write '{js,viewer}/{src,test}/**' '{.,viewer}/*.js'
