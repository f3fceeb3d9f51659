#!/bin/sh
# Looks at a page once a day, for weeks if need be:  examples/wait-for-a-release.sh https://example.com/news "version 2.0"
# Between two looks the task is a timer in Temporal, and nothing else. `tenax send ID "Look now."` wakes it.
page=$1 words=$2
shift 2
exec tenax run --detach --label watch:release "$@" \
  "Fetch $page. If it does not yet announce $words, sleep for a day and look again. Once it does, tell me what is new."
