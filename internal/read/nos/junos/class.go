package junos

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
)

const (
	queues     = 8 // for unicast; higher ones carry multicast
	maxQueue   = 15
	dscpField  = "dscp"
	pcpField   = "ieee-802.1"
	maxImports = 8
)

// cos is the class-of-service hierarchy, apart from what it binds to ports.
type cos struct {
	sections    map[string]stanza
	bindings    map[string]stanza // by interface name or pattern
	classes     map[string]*class
	fallback    *class // takes what no classifier names; nil in part of a config
	holders     [roce.Priorities]*class
	classifiers map[[2]string]*classifier // by field and name
	profiles    map[string]*profile
	reclassing  map[string]bool // firewall filters that set a class or code point
}

// class is a forwarding class. Junos has no switch priority, so assignPriorities gives each class one.
type class struct {
	queue    roce.Queue
	noLoss   bool
	at       *fabric.Origin
	priority roce.Priority
	placed   bool // it has a priority
	stated   bool // by pfc-priority
}

// classifier gives the class of each code point that it lists; a nil class is one that is not known.
type classifier struct {
	classes map[int]*class
	broken  bool
}

func (c *config) readCoS() {
	c.sections = c.top["class-of-service"].named()
	c.bindings = c.sections["interfaces"].named()
	c.classifiers, c.profiles = map[[2]string]*classifier{}, map[string]*profile{}
	c.readClasses()
	profiles := c.sections["congestion-notification-profile"].named()
	for _, name := range fabric.SortedNames(profiles) {
		c.profiles[name] = c.readProfile(profiles[name])
	}
	c.assignPriorities()
	c.readFilters()
	c.readBuffer()
}

func (c *config) readClasses() {
	c.classes = map[string]*class{}
	if c.byDefault != nil {
		for name, queue := range map[string]roce.Queue{"best-effort": 0, "fcoe": 3, "no-loss": 4, "network-control": 7} {
			c.classes[name] = &class{queue: queue, noLoss: queue == 3 || queue == 4, at: c.byDefault}
		}
		c.fallback = c.classes["best-effort"]
	}
	defined := c.sections["forwarding-classes"].under("class").named()
	for _, s := range c.sections["forwarding-classes"].under("queue") { // the routers' form: queue 3 NAME
		if len(s.words) > 1 {
			s.words = []string{"queue-num", s.word(0), s.word(1)}
			defined[s.word(2)] = append(defined[s.word(2)], statement{s.words[:2], s.path, s.line})
		}
	}
	for _, name := range fabric.SortedNames(defined) {
		k := c.readClass(defined[name])
		if c.classes[name] = k; k != nil && k.queue == 0 && c.fallback != nil && c.fallback.at == c.byDefault {
			c.fallback = k
		}
	}
}

func (c *config) readClass(z stanza) *class {
	number, _ := z.option("queue-num").value()
	queue, ok := number.number(maxQueue)
	options := []string{"queue-num", "no-loss", "pfc-priority", "priority", "policing-priority", "spu-priority"}
	stranger, strange := z.stranger(options...)
	k := &class{queue: roce.Queue(queue), noLoss: z.option("no-loss") != nil, at: c.origin(number)}
	if stated := z.option("pfc-priority"); stated != nil {
		priority, valid := stated[len(stated)-1].number(roce.Priorities - 1)
		k.priority, k.stated, ok = roce.Priority(priority), true, ok && valid
	}
	if strange || !ok || len(number.words) > 1 && !slices.Contains(options, number.word(1)) {
		c.skip(statement{line: cmp.Or(stranger.line, z[len(z)-1].line)}, "this forwarding class is not understood, so its traffic's queue is unknown")
		return nil
	}
	return k
}

var pcpAliases = []string{"be", "be1", "ef", "ef1", "af11", "af12", "nc1", "nc2"}

// codePoint reads a bit pattern or an alias.
func (c *config) codePoint(field, word string) (int, bool) {
	if s, ok := c.sections["code-point-aliases"].under(field, word).value(); ok {
		word = s.word(0)
	}
	width := map[string]int{dscpField: 6, pcpField: 3}[field]
	if n, err := strconv.ParseUint(word, 2, 8); err == nil && len(word) == width {
		return int(n), true
	}
	if field == pcpField {
		n := slices.Index(pcpAliases, cmp.Or(map[string]string{"cs6": "nc1", "cs7": "nc2"}[word], word))
		return n, n >= 0
	}
	d, err := roce.ParseDSCP(cmp.Or(map[string]string{"nc1": "cs6", "nc2": "cs7"}[word], word))
	return int(d), err == nil && word[0] > '9'
}

// classifier returns nil for one that is not defined.
func (c *config) classifier(field, name string, depth int) *classifier {
	key := [2]string{field, name}
	if k, seen := c.classifiers[key]; seen || depth > maxImports {
		return k
	}
	z := c.sections["classifiers"].under(field, name)
	switch {
	case z != nil:
		c.classifiers[key] = c.readClassifier(field, z, depth)
	case name == "default" && c.byDefault != nil:
		c.classifiers[key] = c.defaultClassifier(field)
	default:
		c.classifiers[key] = nil
	}
	return c.classifiers[key]
}

func (c *config) defaultClassifier(field string) *classifier {
	control := c.classes["network-control"]
	if field == dscpField {
		return &classifier{classes: map[int]*class{48: control, 56: control}}
	}
	return &classifier{classes: map[int]*class{3: c.classes["fcoe"], 4: c.classes["no-loss"], 6: control, 7: control}}
}

func (c *config) readClassifier(field string, z stanza, depth int) *classifier {
	k := &classifier{classes: map[int]*class{}}
	if s, ok := z.under("import").value(); ok {
		if imported := c.classifier(field, s.word(0), depth+1); imported != nil {
			k.broken = imported.broken
			maps.Copy(k.classes, imported.classes)
		} else if c.lacks(s, "classifier"); c.byDefault != nil {
			k.broken = true
		}
	}
	if s, strange := z.stranger("import", "forwarding-class"); strange {
		c.skip(s, "this line of a classifier is not understood, so classification is unknown")
		k.broken = true
	}
	for _, s := range z.under("forwarding-class") {
		if len(s.words) < 4 { // a heading
			continue
		}
		class, defined := c.classes[s.word(0)]
		if !defined {
			c.lacks(s, "forwarding class")
		}
		for _, word := range s.words[min(4, len(s.words)-1):] {
			point, ok := c.codePoint(field, word)
			if !ok || s.word(3) != "code-points" {
				c.skip(s, "a code point here is not understood, so classification is unknown")
				k.broken = true
			}
			k.classes[point] = class
		}
	}
	return k
}
