set -u
export LC_ALL=C
PATH=$PATH:/usr/sbin:/sbin
changed=0 failed=0 dry_run=
case ${1-} in
'') ;;
--dry-run) dry_run=yes ;;
*) echo "usage: $0 [--dry-run]" >&2 && exit 2 ;;
esac

fail() {
	printf '%s\n' "$*" >&2
	failed=$((failed + 1))
}

# get SETTING prints a setting of $dev/$port or $net, and fails if it cannot be read.
get() {
	key=${1#*.} ecn=/sys/class/net/$net/ecn
	case $1 in
	mtu) cat "/sys/class/net/$net/mtu" ;;
	global-pause) shown=$(ethtool -a "$net") && if echo "$shown" | grep -q '^[RT]X:.*on'; then echo on; else echo off; fi ;;
	ecn-notify.*) shown=$(cat "$ecn/roce_np/enable/$key") && on_off "$shown" ;;
	ecn-react.*) shown=$(cat "$ecn/roce_rp/enable/$key") && on_off "$shown" ;;
	cnp-dscp) cat "$ecn/roce_np/cnp_dscp" ;;
	cnp-priority) cat "$ecn/roce_np/cnp_802p_prio" ;;
	cc-param.*) cat "$ecn/roce_rp/$key" || cat "$ecn/roce_np/$key" ;;
	traffic-class) sed -n 's/^Global tclass=//p' "/sys/class/infiniband/$dev/tc/$port/traffic_class" ;;
	cm-tos) get_cm default_roce_tos ;;
	cm-version) shown=$(get_cm default_roce_mode) && echo "${shown##*v}" ;;
	*) get_qos "$1" ;;
	esac 2>/dev/null
}

on_off() { if [ "$1" = 0 ]; then echo off; else echo on; fi; }

# list joins lines with commas.
list() { paste -sd, - | grep . || echo none; }

# rdma_cm shows its settings only while the device has a folder. They outlive the folder.
get_cm() {
	cm=/sys/kernel/config/rdma_cm/$dev
	if [ -d "$cm" ]; then
		cat "$cm/ports/$port/$1"
	elif [ -d "${cm%/*}" ] && mkdir "$cm"; then
		cat "$cm/ports/$port/$1"
		status=$?
		rmdir "$cm"
		return "$status"
	else
		return 1
	fi
}

# holds succeeds if $now is as good as $value. The two low bits of a ToS are not its DSCP.
holds() {
	case $setting in
	traffic-class | cm-tos) [ -n "$now" ] && [ $((now / 4)) = $((value / 4)) ] ;;
	*) [ "$now" = "$value" ] ;;
	esac
}

# differs SETTING VALUE succeeds if the setting is to be written.
differs() {
	setting=$1 value=$2
	if ! now=$(get "$setting"); then
		case $setting in
		mtu | pfc | trust | dscp-map.*) fail "$net: cannot read $setting" ;;
		*) case "$lacking " in *" $setting "*) ;; *) lacking="$lacking $setting" ;; esac ;;
		esac
		return 1
	fi
	holds && return 1
	printf '%s\n' "$dev/$port $net: $setting ${now:-unset} -> $value"
	changed=$((changed + 1))
	[ -z "$dry_run" ]
}

# confirm reads back the setting that was written: dcb's exit status does not say whether it took.
confirm() { { now=$(get "$setting") && holds; } || fail "$net: $setting is ${now:-unset} after writing $value"; }

# wires NETDEV prints the physical netdevs beneath a bond or VLAN, or the netdev itself.
wires() (
	name=$1
	set -- "/sys/class/net/$name"/lower_*
	[ -e "$1" ] || { printf '%s\n' "$name" && exit; }
	for lower; do wires "${lower##*/lower_}"; done
)

# use_port FOLDER sets $dev, $port and $base, and fails unless that RDMA port is Ethernet.
use_port() {
	port=${1##*/} dev=${1%/ports/*}
	dev=${dev##*/}
	grep -qs Ethernet "$1/link_layer" || return
	base=$(cat "$1/gid_attrs/ndevs/0" 2>/dev/null) && [ -n "$base" ] && return
	set -- "/sys/class/infiniband/$dev"/device/net/*
	base=${1##*/}
	[ $# = 1 ] && [ -e "$1" ]
}

# is_rail NAME succeeds if the port in use has that device name, PCI address or netdev.
is_rail() {
	pci=$(readlink "/sys/class/infiniband/$dev/device")
	case $1 in "$dev" | "$dev/$port" | "$base" | "${pci##*/}" | "${pci##*/0000:}") return 0 ;; esac
	[ -e "/sys/class/net/$1" ] && wires "$base" | grep -qxF "$(wires "$1")"
}

# configure runs a group's three steps on the port in use.
configure() {
	found=yes lacking='' before=$failed net=$base
	"$1_link"
	for net in $(wires "$base"); do "$1_wire"; done
	net=$base
	# Marked traffic must not be sent into a class that is not ready for it.
	[ "$failed" != "$before" ] || "$1_marking"
	[ -z "$lacking" ] || printf '%s\n' "$dev/$port: left alone, as they cannot be read here:$lacking" >&2
}

# rails GROUP [RAIL...] configures each rail or, with none, each Ethernet RDMA port that is not a virtual function.
rails() {
	group=$1 found=
	shift
	for rail; do
		found=
		for folder in /sys/class/infiniband/*/ports/*; do
			use_port "$folder" && is_rail "$rail" && configure "$group"
		done
		[ -n "$found" ] || fail "$rail: no such RoCE port"
	done
	[ $# = 0 ] || return 0
	for folder in /sys/class/infiniband/*/ports/*; do
		use_port "$folder" && [ ! -e "/sys/class/infiniband/$dev/device/physfn" ] && configure "$group"
	done
	[ -n "$found" ] || fail "this host has no RoCE port"
}

finish() {
	if [ -n "$dry_run" ]; then echo "$changed to change, $failed failed"; else echo "$changed changed, $failed failed"; fi
	[ "$failed" = 0 ]
}
