package baseline

import "sync"

// memo keeps answers that are the same whoever works them out first.
type memo[K comparable, V any] struct {
	lock    sync.RWMutex
	answers map[K]V
}

// get holds no lock while it computes, as one answer may rest on others.
func (m *memo[K, V]) get(key K, compute func() V) V {
	m.lock.RLock()
	answer, found := m.answers[key]
	m.lock.RUnlock()
	if found {
		return answer
	}
	answer = compute()
	m.lock.Lock()
	defer m.lock.Unlock()
	if m.answers == nil {
		m.answers = map[K]V{}
	}
	m.answers[key] = answer
	return answer
}
