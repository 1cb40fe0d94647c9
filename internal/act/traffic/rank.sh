# Runs one rank. The first of each host also prints the host's RDMA counters, before and after.
[ "${OMPI_COMM_WORLD_LOCAL_RANK:-${SLURM_LOCALID:-0}}" = 0 ] || exec "$@"
host=$(uname -n)
sample() {
	for port in "$sys"/class/infiniband/*/ports/*; do
		[ -d "$port" ] || continue
		found=
		for name in $counters; do
			value=$(cat "$port/counters/$name" "$port/hw_counters/$name" 2>/dev/null)
			[ -z "$value" ] || found="$found $name=$value"
		done
		echo "@rdma $host $1 ${port#"$sys"/class/infiniband/}$found"
	done
}
sample before
# timeout leaves this process group, and so would miss the launcher's signal.
"$@" &
rank=$!
trap 'kill "$rank"' HUP INT TERM
wait "$rank"
status=$?
sample after
echo "@rdma $host done"
exit "$status"
