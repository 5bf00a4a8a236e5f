.PHONY: serve build devserver publish

serve: build
	quoth serve

build:
	quoth build

devserver:
	quoth serve --watch

publish:
	quoth publish $(if $(DEST),--to "$(DEST)")
