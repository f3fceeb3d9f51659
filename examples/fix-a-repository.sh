#!/bin/sh
# Makes a small repository whose test fails, has Tenax fix a copy of it, and applies the patch.
# Usage: examples/fix-a-repository.sh [PROMPT]. It needs tenax, git and npm on the PATH.
set -eu

cd "$(mktemp -d)"
git init --quiet
echo '{ "type": "module", "scripts": { "test": "node --test" } }' >package.json
echo 'Change the code, never the tests. Add no dependency.' >AGENTS.md
cat >median.js <<'END'
export function median(numbers) {
  return numbers.sort()[Math.floor(numbers.length / 2)];
}
END
git add .
git -c user.name=Example -c user.email=example@localhost -c commit.gpgSign=false commit --quiet -m "Add median"

# The test is not committed. The task gets it all the same.
cat >median.test.js <<'END'
import assert from "node:assert";
import test from "node:test";
import { median } from "./median.js";

test("an odd count", () => assert.equal(median([10, 9, 1]), 9));
test("an even count", () => assert.equal(median([4, 1, 3, 2]), 2.5));
END

id=$(tenax run "${1:-Make the tests pass.}" --repo . --check "npm test" --detach)
tenax watch "$id"

tenax diff "$id" | git apply --stat --apply
npm test
echo "The fixed repository is in $PWD"
