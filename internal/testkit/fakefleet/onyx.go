package fakefleet

// onyxTranscript holds the config alone, so that its cables are known only from their far ends.
func onyxTranscript(_ *Fleet, s *device) []byte {
	t := &transcript{prompt: s.name + " [standalone: master] # "}
	t.typed("show running-config")
	t.line("##\n## Running database \"initial\"\n## Generated at %s\n## Hostname: %s\n##", firstSample.Format("2006/01/02 15:04:05 -0700"), s.name)
	t.applied(s.config, "#", "enable", "configure ", "exit")
	return t.Bytes()
}
