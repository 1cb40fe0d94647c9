package intake

import (
	"path"
	"slices"
	"strings"

	"rocectl/internal/base/hostlist"
)

const (
	maxCommands    = 512 // in one command line, once its loops are unrolled
	maxShellDepth  = 4   // of ssh, sh -c and loops within each other
	maxCommandLine = 16 << 10
)

// command is one pipeline of a command line.
type command struct {
	words    []string // of its first stage, without wrappers such as sudo; nil if the output cannot be tied to one command
	filtered bool
	silent   bool // its output went to a file
	target
}

// token is a word, or an operator if op is set.
type token struct {
	text string
	op   bool
}

// tokenize splits a command line as a shell does, without expanding anything.
func tokenize(line string) []token {
	tokens, word := make([]token, 0, strings.Count(line, " ")+1), make([]byte, 0, len(line))
	inWord := false
	flush := func() {
		if inWord {
			tokens = append(tokens, token{text: string(word)})
		}
		word, inWord = word[:0], false
	}
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\' && i+1 < len(line):
			i++
			word, inWord = append(word, line[i]), true
		case c == '\'' || c == '"':
			quoted, _, _ := strings.Cut(line[i+1:], string(c))
			word, inWord, i = append(word, quoted...), true, i+len(quoted)+1
		case c == '`' || strings.HasPrefix(line[i:], "$("):
			inner, _, _ := strings.Cut(line[i+1:], map[byte]string{'`': "`", '$': ")"}[c])
			word, inWord, i = append(word, "$()"...), true, i+len(inner)+1
		case c == '#' && !inWord:
			return tokens
		case c == ' ' || c == '\t' || c == '(' || c == ')':
			flush()
		case strings.IndexByte(";|&<>", c) >= 0:
			end := len(line) - len(strings.TrimLeft(line[i:], "|&<>"))
			op := line[i:max(end, i+1)]
			i += len(op) - 1
			if c == '>' && (string(word) == "1" || string(word) == "2") {
				op, inWord = strings.TrimPrefix(string(word), "1")+op, false
			}
			flush()
			tokens = append(tokens, token{op, true})
		default:
			word, inWord = append(word, c), true
		}
	}
	flush()
	return tokens
}

// pipeline is the stages of one command, as typed.
type pipeline struct {
	stages [][]string
	silent bool
}

func splitPipelines(tokens []token) []pipeline {
	pipelines := []pipeline{{stages: [][]string{nil}}}
	for i := 0; i < len(tokens); i++ {
		p := &pipelines[len(pipelines)-1]
		stage := &p.stages[len(p.stages)-1]
		switch t := tokens[i]; {
		case !t.op && len(*stage) == 0 && shellKeywords[t.text]:
		case !t.op:
			*stage = append(*stage, t.text)
		case t.text == "|" || t.text == "|&":
			p.stages = append(p.stages, nil)
		case t.text == "<":
		case strings.ContainsAny(t.text, "<>"):
			p.silent = p.silent || t.text == ">" || t.text == ">>" || t.text == "&>"
			i++
		default:
			pipelines = append(pipelines, pipeline{stages: [][]string{nil}})
		}
	}
	return slices.DeleteFunc(pipelines, func(p pipeline) bool { return len(p.stages[0]) == 0 })
}

var (
	shellKeywords = set("do then else { } !")
	// keepsLines are the later stages of a pipe that leave nothing out.
	keepsLines = set("json json-pretty json-print json-native no-more nomore display tee cat less more sort column tr strings dshbak clubak")
)

func (p pipeline) filtered() bool {
	return slices.ContainsFunc(p.stages[1:], func(stage []string) bool {
		stage = unwrap(stage)
		return len(stage) > 0 && !keepsLines[path.Base(stage[0])] && !slices.Equal(stage, []string{"jq", "."})
	})
}

// parseCommands returns the commands of a command line in the order that they run.
func parseCommands(line string, depth int) []command {
	if len(line) > maxCommandLine || depth > maxShellDepth {
		return []command{{}}
	}
	return commandsOf(splitPipelines(tokenize(line)), depth)
}

func commandsOf(pipelines []pipeline, depth int) []command {
	var commands []command
	for i := 0; i < len(pipelines); i++ {
		var next []command
		if head := pipelines[i].stages[0]; isLoop(head) {
			length := loopLength(pipelines[i:])
			next = unroll(head, pipelines[i+1:i+length], depth+1)
			i = min(i+length, len(pipelines)-1) // "done" carries the loop's pipe and redirection
		} else {
			next = resolve(unwrap(head), depth+1)
		}
		for _, c := range next {
			c.filtered, c.silent = c.filtered || pipelines[i].filtered(), c.silent || pipelines[i].silent
			commands = append(commands, c)
		}
		if len(commands) > maxCommands {
			return []command{untied(commands)}
		}
	}
	return commands
}

func isLoop(words []string) bool {
	return words[0] == "for" || words[0] == "while" || words[0] == "until"
}

// loopLength returns the position of the loop's "done", or the end.
func loopLength(pipelines []pipeline) int {
	open := 0
	for i, p := range pipelines {
		if isLoop(p.stages[0]) {
			open++
		} else if p.stages[0][0] == "done" {
			if open--; open == 0 {
				return i
			}
		}
	}
	return len(pipelines)
}

// unroll repeats a loop's body for each of its words. If only the shell knew them, no output has a reliable command.
func unroll(head []string, body []pipeline, depth int) []command {
	if depth > maxShellDepth || len(body) == 0 {
		return nil
	}
	values := loopValues(head)
	if values == nil || len(values)*len(body) > maxCommands || slices.ContainsFunc(body, func(p pipeline) bool { return isLoop(p.stages[0]) }) {
		return []command{untied(commandsOf(body, depth))}
	}
	var commands []command
	for _, value := range values {
		replacer := strings.NewReplacer("${"+head[1]+"}", value, "$"+head[1], value)
		round := slices.Clone(body)
		for i, p := range round {
			round[i].stages = slices.Clone(p.stages)
			round[i].stages[0] = nil
			for _, word := range p.stages[0] {
				round[i].stages[0] = append(round[i].stages[0], replacer.Replace(word))
			}
		}
		if commands = append(commands, commandsOf(round, maxShellDepth-1)...); len(commands) > maxCommands {
			break
		}
	}
	return commands
}

var bracesAsHostlist = strings.NewReplacer("{", "[", "}", "]", "..", "-")

func loopValues(head []string) []string {
	if len(head) < 4 || head[0] != "for" || head[2] != "in" {
		return nil
	}
	list := strings.Join(head[3:], " ")
	if strings.ContainsAny(list, "$*?[") {
		return nil
	}
	values, _ := hostlist.Expand(bracesAsHostlist.Replace(list)) // nil for what is not a list of names
	return values
}

// untied stands for commands whose output cannot be told apart.
func untied(commands []command) command {
	var all command
	for i, c := range slices.DeleteFunc(slices.Clone(commands), command.isIncidental) {
		all.filtered = all.filtered || c.filtered
		if i == 0 {
			all.target = c.target
		} else if c.target != all.target {
			all.target = target{via: viaLoop}
		}
	}
	return all
}

func (c command) program() string {
	if len(c.words) == 0 {
		return ""
	}
	return path.Base(c.words[0])
}

var printsNothing = set("sleep cd set unset source . mkdir rmdir rm true : wait clear exit fi modprobe module touch")

// isQuiet reports whether the command adds no lines to the transcript.
func (c command) isQuiet() bool {
	return c.silent || printsNothing[c.program()] || c.program() == "export" && len(c.words) > 1 && c.words[1] != "-p"
}

// isIncidental reports whether the command only spaces, labels or dates the output of others.
func (c command) isIncidental() bool {
	return c.isQuiet() || c.isDate() || c.program() == "echo" || c.program() == "printf"
}

func (c command) isDate() bool {
	return c.program() == "date" || slices.Equal(c.words, []string{"show", "clock"})
}
