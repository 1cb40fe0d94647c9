get_qos() {
	case $1 in
	dcbx) shown=$(dcb dcbx show dev "$net") && case $shown in *host*) echo host ;; *) echo firmware ;; esac ;;
	pfc) shown=$(dcb pfc show dev "$net" prio-pfc) && echo "$shown" | tr ' ' '\n' | sed -n 's/:on$//p' | list ;;
	trust) shown=$(dcb -N app show dev "$net" dscp-prio) && case $shown in *:*) echo dscp ;; *) echo pcp ;; esac ;;
	dscp-map.*) shown=$(dcb -N app show dev "$net" dscp-prio) && echo "$shown" | tr ' ' '\n' | sed -n "s/^$key://p" | list ;;
	esac
}
