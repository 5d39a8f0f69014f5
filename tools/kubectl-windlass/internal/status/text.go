package status

import (
	"cmp"
	"strings"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/tools/kubectl-windlass/internal/terminal"
)

const (
	markGood, markWaiting, markBad = "✓", "…", "✗"
	indent                         = "  "
)

var colours = strings.NewReplacer(markGood, "\x1b[32m"+markGood+"\x1b[0m", markWaiting, "\x1b[33m"+markWaiting+"\x1b[0m", markBad, "\x1b[31m"+markBad+"\x1b[0m")

// Style says how text is laid out.
type Style struct {
	// Namespaces puts each object's namespace before its name.
	Namespaces bool
	// Brief cuts long lists of nodes short.
	Brief  bool
	Colour bool
}

// Text has a block for each server and network, and a line for each other object.
func (s Summary) Text(style Style) string {
	var blocks []string
	var others terminal.Table
	for _, item := range s.Items {
		var body string
		switch object := item.object.(type) {
		case *databasev1.Postgresql:
			body = replicationTree(object).Indented(indent) + serverDetails(object).Indented(indent)
		case *bitcoinv1.BitcoinNetwork:
			body = peerGraph(object, style.Brief).Indented(indent) + networkDetails(object).Indented(indent)
		default:
			others.Add(item.line(style.Namespaces)...)
			continue
		}
		var heading, dependents terminal.Table
		heading.Add(item.line(style.Namespaces)...)
		for _, dependent := range item.Dependents {
			dependents.Add(dependent.line(false)...)
		}
		blocks = append(blocks, heading.String()+body+dependents.Indented(indent))
	}
	if len(others) > 0 {
		blocks = append(blocks, others.String())
	}
	text := strings.Join(blocks, "\n")
	if style.Colour {
		return colours.Replace(text)
	}
	return text
}

func (i *Item) line(withNamespace bool) []string {
	mark, name, detail := markWaiting, i.Name, i.Message
	switch {
	case i.Ready:
		mark, detail = markGood, cmp.Or(i.facts, i.Message)
	case i.Stalled:
		mark = markBad
	}
	if withNamespace {
		name = i.Namespace + "/" + name
	}
	return []string{mark + " " + i.Kind + " " + name, i.Reason, detail}
}

// branch returns the line that leads to one of count children in a tree.
func branch(index, count int) string {
	if index == count-1 {
		return "└─ "
	}
	return "├─ "
}

func mark(good bool) string {
	if good {
		return markGood
	}
	return markBad
}
