set -u
export LC_ALL=C
PATH=$PATH:/usr/sbin:/sbin
changed=0 failed=0 dry_run='' patience=120 speed=0 touched=''
usage() { echo "usage: $0 [--dry-run | --wait SECONDS]" >&2 && exit 2; }
case $#:${1-}:${2-} in
0::) ;;
1:--dry-run:) dry_run=yes patience=0 ;;
2:--wait:*[!0-9]* | 2:--wait:0?*) usage ;;
2:--wait:?*) patience=$2 ;;
*) usage ;;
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
	cm-tos) in_cm cat default_roce_tos ;;
	cm-version) shown=$(in_cm cat default_roce_mode) && echo "${shown##*v}" ;;
	*) get_qos "$1" ;;
	esac 2>/dev/null
}

on_off() { if [ "$1" = 0 ]; then echo off; else echo on; fi; }

# list joins lines with commas.
list() { paste -sd, - | grep . || echo none; }

# in_cm COMMAND... runs a command in the port's folder of rdma_cm, which exists only while the device has one.
# The settings outlive that folder. One that is left pins the module, so no signal may come between mkdir and rmdir.
in_cm() (
	trap '' HUP INT TERM PIPE
	cm=/sys/kernel/config/rdma_cm/$dev
	if [ ! -d "$cm" ]; then
		mkdir "$cm" || exit
		trap 'cd / && rmdir "$cm"' EXIT
	fi
	cd "$cm/ports/$port" && "$@"
)

put() { echo "$1" >"$2"; }

# holds succeeds if $now is as good as $value. The two low bits of a ToS are not its DSCP.
holds() {
	case $setting in
	traffic-class | cm-tos) [ -n "$now" ] && [ $((now / 4)) = $((value / 4)) ] ;;
	*) [ "$now" = "$value" ] ;;
	esac
}

# may_write fails for QoS on a driver whose writes are not known. Global pause stays where PFC cannot take its place.
may_write() {
	case $setting in dcbx | global-pause | pfc | trust | dscp-map.*) ;; *) return 0 ;; esac
	if driver=$(readlink "/sys/class/net/$net/device/driver"); then
		case " $known_drivers " in
		*" ${driver##*/} "*) ;;
		*) fail "$net: will not set $setting, as the writes of ${driver##*/} are not known: use the vendor's tools"; return 1 ;;
		esac
	fi
	[ "$setting" != global-pause ] || get pfc >/dev/null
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
	may_write || return
	printf '%s\n' "$dev/$port $net: $setting ${now:-unset} -> $value"
	changed=$((changed + 1))
	[ -z "$dry_run" ]
}

# confirm reads back the setting that was written: dcb's exit status does not say whether it took.
confirm() { { now=$(get "$setting") && holds; } || fail "$net: $setting is ${now:-unset} after writing $value"; }
