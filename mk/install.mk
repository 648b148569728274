# make install    copy into PREFIX (default /usr/local), under DESTDIR if that is set
# make uninstall  remove what that copied
# make deb        build a Debian package in build/
# make docs       refresh docs/commands.md, settings.md and metrics.md from the tables in the source

PREFIX ?= /usr/local
# The binary looks for the preload library at ../lib/lagbench, so the two move together.
ROOT = $(DESTDIR)$(PREFIX)
ZSH_COMPLETIONS ?= share/zsh/site-functions
PACKAGE_FOLDER ?= $(BUILD)

MANUALS := $(addprefix $(BUILD)/manual/,man bash zsh luals commands settings)
PRELOAD_NAME := liblagbench-preload.so

# Each is SOURCE:DESTINATION. One list serves both targets, so that nothing is left behind.
beside = $(foreach file,$(wildcard $(1)),$(file):$(2)/$(notdir $(file)))
EXAMPLE_SCRIPTS = $(shell find examples -maxdepth 1 -type f -perm -u+x)
INSTALLED_PROGRAMS = $(BUILD)/lagbench:bin/lagbench \
	$(call beside,$(EXAMPLE_SCRIPTS),share/lagbench/examples)
INSTALLED_DATA = $(BUILD)/$(PRELOAD_NAME):lib/lagbench/$(PRELOAD_NAME) \
	$(BUILD)/liblagbench-lines.so:lib/lagbench/liblagbench-lines.so \
	$(BUILD)/manual/man:share/man/man1/lagbench.1 \
	$(BUILD)/manual/bash:share/bash-completion/completions/lagbench \
	$(BUILD)/manual/zsh:$(ZSH_COMPLETIONS)/_lagbench \
	$(BUILD)/manual/luals:share/lagbench/luals/settings.lua \
	$(call beside,packaging/luals/*.lua,share/lagbench/luals) \
	$(call beside,$(filter-out $(EXAMPLE_SCRIPTS),$(wildcard examples/*.*)),share/lagbench/examples) \
	$(call beside,README.md LICENSE,share/doc/lagbench) \
	$(call beside,docs/*.*,share/doc/lagbench/docs) \
	$(call beside,docs/guides/*.*,share/doc/lagbench/docs/guides)
# The manual links to ../examples.
EXAMPLES_LINK := share/doc/lagbench/examples
OWN_FOLDERS := lib/lagbench share/lagbench/luals share/lagbench/examples share/lagbench \
	share/doc/lagbench/docs/guides share/doc/lagbench/docs share/doc/lagbench

.PHONY: install uninstall deb package docs

all: $(MANUALS)

$(BUILD)/manual/%: $(BUILD)/lagbench
	@mkdir -p $(@D)
	@$< manual $* > $@

copy = for pair in $(2); do install -D -m $(1) "$${pair%%:*}" "$(ROOT)/$${pair\#*:}" || exit; done

install: all
	@$(call copy,755,$(INSTALLED_PROGRAMS))
	@$(call copy,644,$(INSTALLED_DATA))
	@ln -sfn ../../lagbench/examples "$(ROOT)/$(EXAMPLES_LINK)"
	@echo "Installed $(ROOT)/bin/lagbench"

uninstall:
	@for pair in $(INSTALLED_PROGRAMS) $(INSTALLED_DATA) $(EXAMPLES_LINK); do \
		rm -f "$(ROOT)/$${pair#*:}" || exit; done
	@for folder in $(OWN_FOLDERS); do rmdir "$(ROOT)/$$folder" 2>/dev/null || true; done
	@echo "Removed lagbench from $(ROOT)"

deb:
	@scripts/deps build package
	+@$(REMAKE) package

package: all
	@rm -rf $(PACKAGE_FOLDER)/deb
	+@$(REMAKE) -o all install DESTDIR=$(PACKAGE_FOLDER)/deb/debian/lagbench PREFIX=/usr \
		ZSH_COMPLETIONS=share/zsh/vendor-completions >/dev/null
	@packaging/build-deb $(PACKAGE_FOLDER)/deb $(VERSION) $(PACKAGE_FOLDER) $(LOADED_PACKAGES)

docs: $(BUILD)/manual/commands $(BUILD)/manual/settings $(BUILD)/manual/metrics
	cp $(BUILD)/manual/commands docs/commands.md
	cp $(BUILD)/manual/settings docs/settings.md
	cp $(BUILD)/manual/metrics docs/metrics.md
