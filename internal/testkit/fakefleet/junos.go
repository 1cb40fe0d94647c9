package fakefleet

func junosTranscript(_ *Fleet, s *device) []byte {
	t := &transcript{prompt: "admin@" + s.name + "> "}
	t.typed("show configuration | display set | no-more")
	t.line("set version 23.4X100-D20.7-EVO")
	t.applied(s.config, "#", "delete ", "configure", "\n")
	t.typed("show lldp neighbors detail | display json | no-more")
	leaf := func(text string) []object { return []object{{"data": text}} }
	var neighbors []object
	for _, p := range s.ports {
		kind := "Interface name"
		if p.peer.isNIC() {
			kind = "Mac address"
		}
		neighbors = append(neighbors, object{
			"lldp-local-interface": leaf(p.name), "lldp-local-parent-interface-name": leaf("-"),
			"lldp-remote-chassis-id-subtype": leaf("Mac address"), "lldp-remote-chassis-id": leaf(p.peer.chassis().String()),
			"lldp-remote-port-id-subtype": leaf(kind), "lldp-remote-port-id": leaf(p.peer.lldpID()),
			"lldp-remote-port-description": leaf(p.peer.interfaceName()), "lldp-remote-system-name": leaf(p.peer.device.name),
		})
	}
	t.json(object{"lldp-neighbors-information": []object{{"lldp-neighbor-information": neighbors}}})
	return t.Bytes()
}
