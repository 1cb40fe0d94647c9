# wires NETDEV prints the physical netdevs beneath a bond or VLAN, or the netdev itself.
wires() (
	name=$1
	set -- "/sys/class/net/$name"/lower_*
	[ -e "$1" ] || { printf '%s\n' "$name" && exit; }
	for lower; do wires "${lower##*/lower_}"; done
)

# uplinks prints the netdevs of $dev, but for the representors that it has in switchdev mode.
uplinks() {
	for link in "/sys/class/infiniband/$dev"/device/net/*; do
		[ ! -e "$link" ] || grep -qs pf "$link/phys_port_name" || printf '%s\n' "${link##*/}"
	done
}

# use_port FOLDER sets $dev, $port and $base, and fails unless that RDMA port is Ethernet and no representor.
use_port() {
	port=${1##*/} dev=${1%/ports/*}
	dev=${dev##*/}
	grep -qs Ethernet "$1/link_layer" || return
	base=$(cat "$1/gid_attrs/ndevs/0" 2>/dev/null)
	[ -n "$base" ] || base=$(uplinks | sed -n "${port}p")
	[ -n "$base" ]
}

is_up() { grep -qs ACTIVE "$1/state"; }
is_virtual() { [ -e "${1%/ports/*}/device/physfn" ]; }
is_numbered() { printf '%s\n' "$1" | grep -Eq "$numbered_names"; }

# A PF whose VFs carry the traffic needs no address of its own.
is_addressed() {
	grep -qsEv '^(fe80:|[0:]*$)' "$1"/gids/* || grep -qs '^[1-9]' "${1%/ports/*}/device/sriov_numvfs"
}

# speed_of FOLDER prints the Mb/s of one of the port's cables, or 0 if it is down.
speed_of() {
	if ! is_up "$1"; then
		echo 0
	elif use_port "$1"; then
		grep -s '^[1-9]' "/sys/class/net/$(wires "$base" | head -n 1)/speed" || echo 0
	else
		awk '{ rate = $1 } END { print rate * 1000 }' "$1/rate" 2>/dev/null || echo 0
	fi
}

model_of() { cat "${1%/ports/*}/hca_type" 2>/dev/null || echo unknown; }

# is_rail NAME succeeds if the port in use has that device name, PCI address or netdev.
is_rail() {
	pci=$(readlink "/sys/class/infiniband/$dev/device")
	case $1 in "$dev" | "$dev/$port" | "$dev:$port" | "$base" | "${pci##*/}" | "${pci##*/0000:}") return 0 ;; esac
	[ -e "/sys/class/net/$1" ] && wires "$base" | grep -qxF "$(wires "$1")"
}

# ports_of RAIL... prints the folder of each port that has one of these names.
ports_of() (
	for folder in /sys/class/infiniband/*/ports/*; do
		use_port "$folder" || continue
		for name; do
			if is_rail "$name"; then echo "$folder" && break; fi
		done
	done
)

# await COMMAND... runs a command until it prints nothing, which it does when there is nothing more to wait for.
# It fails once the time is over, with the last answer in $late. The uptime is its clock, as the date can jump at boot.
await() {
	deadline=$(($(uptime_s) + patience))
	late=$("$@" | paste -sd' ' -)
	[ -z "$late" ] || [ "$patience" = 0 ] || echo "waiting up to $patience s for $late" >&2
	while [ -n "$late" ] && [ "$(uptime_s)" -lt "$deadline" ]; do
		sleep 1
		late=$("$@" | paste -sd' ' -)
	done
	[ -z "$late" ]
}

uptime_s() { cut -d. -f1 /proc/uptime; }

# down FOLDER... prints those of the ports that are down.
down() {
	for folder; do
		is_up "$folder" || { use_port "$folder"; echo "$dev/$port"; }
	done
}

# unready_rails RAIL... prints what is absent or down.
unready_rails() {
	for name; do
		folders=$(ports_of "$name")
		if [ -z "$folders" ]; then printf '%s\n' "$name"; else down $folders; fi
	done
}

# unready_ports prints the ports that are switched on and have no link yet.
unready_ports() {
	any=
	for folder in /sys/class/infiniband/*/ports/*; do
		use_port "$folder" || continue
		any=yes
		! grep -qs '[13579bdf]$' "/sys/class/net/$base/flags" || down "$folder" # IFF_UP is bit 0
	done
	[ -n "$any" ] || echo "a RoCE port"
}

# names_have_shifted RAIL... succeeds if a numbered rail is absent from a host that has other cards to take its name.
names_have_shifted() {
	absent=
	for name; do
		if is_numbered "$name" && [ -z "$(ports_of "$name")" ]; then absent=yes; fi
	done
	[ -n "$absent" ] || return
	for folder in /sys/class/infiniband/*; do
		[ -e "$folder" ] && [ ! -e "$folder/device/physfn" ] || continue
		case $named in *"$folder/ports/"*) ;; *) return 0 ;; esac
	done
	return 1
}

# doubt FOLDER prints why a port with a numbered name may not be the design's card.
doubt() {
	now=$(speed_of "$1")
	if [ -n "$shifted" ]; then
		echo "a rail is absent, so the names may have moved"
	elif [ "$now" != 0 ] && [ "$now" != "$speed" ]; then
		echo "it runs at $now Mb/s, not $speed"
	elif [ -n "$usual_model" ] && [ "$(model_of "$1")" != "$usual_model" ]; then
		echo "it is another model than most of the rails"
	fi
}

# named_rails RAIL... configures those rails, but for one whose name may have passed to another card.
named_rails() {
	await unready_rails "$@" || echo "going on without a link on $late" >&2
	named=$(ports_of "$@") shifted=
	! names_have_shifted "$@" || shifted=yes
	[ "$speed" != 0 ] || speed=$(for folder in $named; do speed_of "$folder"; done | sort -n | tail -n 1)
	usual_model=$(for folder in $named; do model_of "$folder"; done | awk '{ n[$0]++ } END { for (m in n) if (2 * n[m] > NR) print m }')
	for rail; do
		folders=$(ports_of "$rail")
		[ -n "$folders" ] || fail "$rail: no such RoCE port"
		for folder in $folders; do
			why=
			! is_numbered "$rail" || why=$(doubt "$folder")
			if [ -z "$why" ]; then
				configure "$folder"
			else
				fail "$rail may not be the design's card, and is left alone: $why. Name the rails by PCI address"
			fi
		done
	done
}

# lineup prints a line for each physical function's port: its folder, link layer, speed, and whether it is up and has an address.
lineup() {
	for folder in /sys/class/infiniband/*/ports/*; do
		layer=ethernet up=0 addressed=0
		if grep -qs InfiniBand "$folder/link_layer"; then layer=infiniband; else use_port "$folder" || continue; fi
		! is_virtual "$folder" || continue
		! is_up "$folder" || up=1
		! is_addressed "$folder" || addressed=1
		echo "$folder $layer $(speed_of "$folder") $up $addressed"
	done
}

# roles reads the lineup, and prints each Ethernet port's folder, followed by a reason if it is no rail.
# Rails are up, have an address, and run at the speed at which the host has the most bandwidth.
roles() {
	awk -v stated="$speed" '
	{ folder[NR] = $1; layer[NR] = $2; speed[NR] = $3; up[NR] = $4; addressed[NR] = $5; live[$2] += $4; all += $4 }
	END {
		for (l in live) if (live[l] >= 4 && 3 * live[l] >= 2 * all) main = l
		for (i = 1; i <= NR; i++) {
			if (!up[i] || (main != "" && layer[i] != main)) continue
			bandwidth[speed[i]] += speed[i]
			anyAddressed += addressed[i]
		}
		for (s in bandwidth) {
			if (bandwidth[s] > most || (bandwidth[s] == most && s + 0 > usual)) { most = bandwidth[s]; usual = s + 0 }
		}
		for (i = 1; i <= NR; i++) {
			why = ""
			if (layer[i] != "ethernet") continue
			if (all && !up[i]) why = "it is down"
			else if (main == "infiniband") why = "it is Ethernet beside InfiniBand rails"
			else if (speed[i] && speed[i] < usual) why = "it is slower than the rails"
			else if (speed[i] && stated && speed[i] != stated) why = "it runs at " speed[i] " Mb/s, not " stated
			else if (anyAddressed && !addressed[i]) why = "it has no address"
			print folder[i], why
		}
	}'
}

# inferred_rails configures the ports whose role is rail.
inferred_rails() {
	await unready_ports || echo "going on without a link on $late" >&2
	chosen=
	while read -r folder why; do
		[ -n "$folder" ] && use_port "$folder" || continue
		if [ -z "$why" ]; then chosen="$chosen $folder"; else echo "$dev/$port: left alone, as $why" >&2; fi
	done <<END
$(lineup | roles)
END
	[ -n "$chosen" ] || fail "this host has no RoCE rail"
	for folder in $chosen; do configure "$folder"; done
}

# configure FOLDER runs the group's three steps on a port.
configure() {
	use_port "$1"
	lacking='' failed_before=$failed changed_before=$changed net=$base was_up=
	! is_up "$1" || was_up=yes
	"${group}_link"
	for net in $(wires "$base"); do "${group}_wire"; done
	net=$base
	# Marked traffic must not be sent into a class that is not ready for it.
	[ "$failed" != "$failed_before" ] || "${group}_marking"
	[ -z "$lacking" ] || printf '%s\n' "$dev/$port: left alone, as they cannot be read here:$lacking" >&2
	if [ -n "$was_up" ] && [ "$changed" != "$changed_before" ]; then touched="$touched $1"; fi
}

# rails GROUP [RAIL...] configures each rail or, with none, each port whose role is rail.
rails() {
	group=$1
	shift
	if [ $# = 0 ]; then inferred_rails; else named_rails "$@"; fi
}

# A new PFC mask or MTU takes a link down, and Slurm checks the node as soon as this script has ended.
finish() {
	if [ -z "$dry_run" ] && [ -n "$touched" ]; then
		sleep 1 # the kernel learns of a lost carrier by an event
		await down $touched || fail "the link has not come back on $late"
	fi
	if [ -n "$dry_run" ]; then echo "$changed to change, $failed failed"; else echo "$changed changed, $failed failed"; fi
	[ "$failed" = 0 ]
}
