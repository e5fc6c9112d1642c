# Installing, and making packages. For example: make install PREFIX=/usr DESTDIR=/tmp/stage
.PHONY: install uninstall staged dist deb

PREFIX  ?= /usr/local
VERSION := $(shell sed -n 's/.*ANIMD_VERSION "\(.*\)"/\1/p' src/base/version.h)
STAGE    = $(BUILD)/stage
ROOT     = $(DESTDIR)$(PREFIX)
MANIFEST = share/animd/installed-files

# Everything is laid out here first, so that one list serves to install and to uninstall.
staged: all
	@rm -rf $(STAGE)
	@packaging/stage.sh $(BUILD) $(STAGE) '$(PREFIX)' $(VERSION)
	@cd $(STAGE) && touch $(MANIFEST) && find . ! -type d | LC_ALL=C sort > $(MANIFEST)

install: staged
	@[ -f clients/viewer/dist/index.html ] || \
	    echo "Installing without the viewer. To have it, run 'make viewer' first." >&2
	@umask 022 && mkdir -p '$(ROOT)' && \
	    tar -C $(STAGE) -cf - -T $(STAGE)/$(MANIFEST) | tar -C '$(ROOT)' --no-same-owner -xf -
	@echo "Installed in $(ROOT). Try: animd serve $(PREFIX)/share/animd/examples/demo.lua"

uninstall:
	@[ -f '$(ROOT)/$(MANIFEST)' ] || { echo "animd is not installed in $(ROOT)" >&2; exit 1; }
	cd '$(ROOT)' && xargs -d '\n' rm -f < $(MANIFEST) && \
	    find include/animd share/animd share/doc/animd -type d -empty -delete

# The committed source, with the viewer already bundled, so that building it needs no Node.
dist:
	@tools/setup.sh viewer
	+@$(SUBMAKE) viewer-page
	@mkdir -p $(BUILD)
	git archive --prefix=animd-$(VERSION)/clients/viewer/dist/ \
	    --add-file=clients/viewer/dist/index.html --prefix=animd-$(VERSION)/ \
	    -o $(BUILD)/animd-$(VERSION).tar.gz HEAD

deb:
	@tools/setup.sh build viewer package
	+@$(SUBMAKE) viewer-page
	+@$(SUBMAKE) install PREFIX=/usr DESTDIR=$(BUILD)/deb/root
	@packaging/deb.sh $(BUILD)/deb $(VERSION) $(BUILD)
