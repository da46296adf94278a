#!/bin/sh
# Plays the helper. Run through a link, it follows the script that lies beside that link.
folder=$(dirname "$0")
echo $$ >>"$folder/starts"

is_first() { [ "$(wc -l <"$folder/starts")" -eq 1 ]; }
greet() { printf %s "${greeting:?}"; }
take() { [ "$(head -c "${request_bytes:?}" | wc -c)" -gt 0 ]; }
answer() { printf '\5\0\0\0\0\0\0\0\0\2ok\0'; }
refuse() { printf '\4\0\0\0\0\0\0\0\1\2no'; }
serve() { while take; do answer; done; }

# shellcheck source=/dev/null
. "$folder/script"
