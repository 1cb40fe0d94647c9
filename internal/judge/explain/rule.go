package explain

import (
	"strings"

	"rocectl/internal/judge/rules"
)

func ruleTopics() []*Topic {
	var topics []*Topic
	for _, family := range rules.Families {
		for _, r := range family.Rules {
			t := &Topic{
				Name: string(r.ID), Kind: Rule, Summary: "A device " + r.Summary + ".", Text: r.Doc,
				Values: []Value{{"family", family.Name}, {"usual severity", string(r.Severity)}},
			}
			var effects []string
			for _, symptom := range rules.Symptoms {
				if r.Causes(symptom) {
					effects = append(effects, string(symptom))
				}
			}
			if effects != nil {
				t.Values = append(t.Values, Value{"can cause", strings.Join(effects, ", ")})
			}
			topics = append(topics, t)
		}
	}
	return topics
}
