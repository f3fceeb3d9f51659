#!/bin/sh
# A report each weekday at seven, in your own time zone:  examples/morning-report.sh "the Temporal project"
# Each run has the last one's answer and its files, so it tells only what is new. More flags go to `tenax schedule add`.
set -e
topic=$1
shift
id=$(tenax schedule add --cron "${CRON:-0 7 * * 1-5}" --keep-workspace --label report:morning "$@" \
  "Write my morning report on $topic. Leave out what covered.md lists, and add to that file what you report today.")

# The first report comes now, so that you can see what you will get.
tenax watch "$(tenax schedule trigger "$id")"
tenax schedule ls
echo "To keep the reports coming after a reboot: tenax service install"
