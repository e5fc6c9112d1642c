# The example game. For example: make arena ARENA_FLAGS="--bots 4 --port 0"
.PHONY: arena arena-files lint-arena format-arena

ARENA_PAGE   = $(BUILD)/arena/index.html
ARENA_STYLED = '../examples/arena/{web,test}/**'

arena:
	@tools/setup.sh build viewer arena
	+@$(SUBMAKE) all arena-files
	@ANIMD=$(BUILD)/animd PYTHONPATH=clients/python:examples/arena \
	    exec $(PYTHON) -m server --page $(dir $(ARENA_PAGE)) $(ARENA_FLAGS)

arena-files: $(MANNEQUIN) $(ARENA_PAGE)
	@:

# A project of your own would install animd and three; here they are taken from clients/.
$(ARENA_PAGE): $(JS_CLIENT) $(wildcard examples/arena/web/*)
	@echo "BUNDLE examples/arena"
	@NODE_PATH=clients/node_modules clients/node_modules/.bin/esbuild --log-level=warning \
	    --bundle --minify --sourcemap --format=esm --target=es2022 --outdir=$(@D) \
	    --tsconfig-raw='{}' --alias:animd/three=./clients/js/dist/three/index.js \
	    --alias:animd=./clients/js/dist/index.js \
	    examples/arena/web/main.ts examples/arena/web/style.css
	@cp examples/arena/web/index.html $@

lint-js: lint-arena

lint-arena: $(JS_CLIENT)
	@clients/node_modules/.bin/tsc -p examples/arena/web
	@clients/node_modules/.bin/eslint --max-warnings 0 -c clients/eslint.config.js examples/arena
	@$(NPM_PROGRAMS) prettier --log-level warn --config .prettierrc.json --check $(ARENA_STYLED)

format-js: format-arena

format-arena: $(NPM_INSTALLED)
	@$(NPM_PROGRAMS) prettier --log-level warn --config .prettierrc.json --write $(ARENA_STYLED)
