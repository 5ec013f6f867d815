#!/bin/sh
# Runs a command with the servers' URLs in its environment, as the host user who owns the workspace directory,
# so that this user can edit the files that the command writes there.
set -eu
if [ ! -e "$PRESSGAUGE_SECRETS/environment" ]; then
    echo "Error: Nothing is set up yet; run \`docker compose up -d\` first." >&2
    exit 1
fi
set -a
. "$PRESSGAUGE_SECRETS/environment"
set +a
if [ "$(id -u)" != "$OWNER_UID" ]; then
    set -- setpriv --reuid="$OWNER_UID" --regid="$OWNER_GID" --clear-groups "$@"
fi
exec "$@"
