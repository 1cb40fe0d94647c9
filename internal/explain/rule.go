package explain

import "rocectl/internal/rules"

func ruleTopics() []*Topic {
	var topics []*Topic
	for _, id := range rules.IDs() {
		topics = append(topics, &Topic{Name: id, Kind: Rule})
	}
	return topics
}
