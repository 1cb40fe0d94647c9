get_qos() {
	shown=$(mlnx_qos -i "$net") || return
	case $1 in
	dcbx) case $shown in *'OS controlled'*) echo host ;; *) echo firmware ;; esac ;;
	pfc) echo "$shown" | awk '$1 == "enabled" { for (i = 2; i <= NF; i++) if ($i == 1) print i - 2 }' | list ;;
	trust) echo "$shown" | sed -n 's/^Priority trust state: *//p' ;;
	dscp-map.*) echo "$shown" | sed -En "s/.*prio:([0-7]) dscp:(.*,)?0*$key,.*/\1/p" | list ;;
	esac
}
