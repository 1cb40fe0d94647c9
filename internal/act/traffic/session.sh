# Runs programs on one host, each for at most $limit seconds. It starts them when a line comes on
# standard input, and stops them when that ends, as it does if the connection or its caller dies.
dir=$(mktemp -d) || exit
pids= n=0
trap 'kill $pids $guard 2>/dev/null; rm -rf "$dir"' EXIT
trap 'exit 1' HUP INT PIPE TERM
exec 3<&0

# start PROGRAM ARGUMENT...; without stdbuf, a program that is stopped loses all that it printed.
start() {
	timeout -k 2 "$limit" stdbuf -oL "$@" >"$dir/$n" 2>&1 </dev/null 3<&- &
	last=$! pids="$pids $!" n=$((n + 1))
}

# listening PORT, in hexadecimal.
listening() { grep -qs ":$1 [0-9A-F:]* 0A " /proc/net/tcp /proc/net/tcp6; }

# await PORT PID waits until a server listens, and fails if it ends first.
await() {
	until listening "$1"; do
		kill -0 "$2" 2>/dev/null || return
		sleep 0.1
	done
}

finish() {
	{ read -r _ <&3; kill $pids; } >/dev/null 2>&1 &
	guard=$! n=0
	for pid in $pids; do
		wait "$pid"
		echo "@output $?"
		head -c 65536 "$dir/$n"
		echo
		n=$((n + 1))
	done
	pids=
}

printf '\n@connected\n' # a login's greeting may lack its newline
read -r _ || exit
