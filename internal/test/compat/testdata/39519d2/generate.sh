#!/bin/sh
# How fixtures.zip was made. Run it in this folder; it needs git, go, capnp and zip. Never replace released fixtures.
set -eu
here=$PWD copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
git -C "$(git rev-parse --show-toplevel)" archive "$(basename "$here")" | tar -x -C "$copy"
cd "$copy"
mkdir internal/compat out
cp "$here/../../tree.go" "$here/../../views.go" internal/compat
cp "$here/generate_test.go.txt" internal/store/generate_test.go
echo 'package journal; var RecordCodec = &recordCodec' >internal/journal/export.go
go test ./internal/store -run '^TestGenerate$' -out "$copy/out"
capnp compile --output=- --import-path=. internal/store/store.capnp internal/journal/journal.capnp \
	wire/recording/recording.capnp >out/schemas
cd out
zip -q -r -9 -X -D - . >"$here/fixtures.zip"
