package status

import (
	"cmp"
	"fmt"
	"strings"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/tools/kubectl-windlass/internal/terminal"
)

const fillGood, fillBad = "palegreen", "mistyrose"

// campFills tell a network's tips apart. The best has the first.
var campFills = []string{fillGood, "lightskyblue", "khaki", "plum", "lightsalmon", "paleturquoise"}

// Graphviz expands entities, and escapes such as \N, inside labels.
var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

// quote returns lines as one DOT string.
func quote(lines ...string) string {
	var escaped []string
	for _, line := range lines {
		if line != "" {
			escaped = append(escaped, dotEscapes.Replace(terminal.Clean(line)))
		}
	}
	return `"` + strings.Join(escaped, `\n`) + `"`
}

type graph struct{ strings.Builder }

// DOT returns a Graphviz graph, with a box around each server and network.
func (s Summary) DOT() string {
	var g graph
	g.WriteString("digraph windlass {\n  node [shape=box, style=\"rounded,filled\"];\n")
	for _, item := range s.Items {
		switch object := item.object.(type) {
		case *databasev1.Postgresql:
			g.box(item, func() { g.server(item.id(), object) })
		case *bitcoinv1.BitcoinNetwork:
			g.box(item, func() { g.network(item.id(), object) })
		default:
			g.item(item)
		}
	}
	return g.String() + "}\n"
}

func (g *graph) box(item *Item, content func()) {
	fmt.Fprintf(g, "  subgraph %s {\n  label=%s;\n", quote("cluster_"+item.id()), quote(item.Kind+" "+item.Namespace+"/"+item.Name, item.Reason))
	content()
	for _, dependent := range item.Dependents {
		g.item(dependent)
	}
	g.WriteString("  }\n")
}

func (g *graph) item(item *Item) {
	g.node(item.id(), fill(item.Ready), item.Kind+" "+item.Name, item.Reason)
}

func (g *graph) node(id, fill string, label ...string) {
	fmt.Fprintf(g, "    %s [label=%s, fillcolor=%s];\n", quote(id), quote(label...), fill)
}

func (g *graph) edge(from, to, attributes string) {
	fmt.Fprintf(g, "    %s -> %s [%s];\n", quote(from), quote(to), attributes)
}

func (g *graph) server(id string, pg *databasev1.Postgresql) {
	for _, instance := range pg.Status.Instances {
		g.node(id+"/"+instance.Name, fill(instance.Healthy), instance.Name, cmp.Or(string(instance.Role), "down"), instance.Message)
	}
	archive := pg.Status.Archive
	if archive != nil {
		g.node(id+"/archive", "white", folder(archive.Destination), window(archive))
	}
	primary, others := splitInstances(pg)
	if primary == nil {
		return
	}
	for _, standby := range others {
		if standby.Healthy {
			g.edge(id+"/"+primary.Name, id+"/"+standby.Name, "label="+quote(lag(standby)))
		}
	}
	if archive != nil {
		g.edge(id+"/"+primary.Name, id+"/archive", "style=dashed")
	}
}

func (g *graph) network(id string, network *bitcoinv1.BitcoinNetwork) {
	nodeID := func(ordinal int32) string { return fmt.Sprint(id, "/", ordinal) }
	for i, camp := range camps(network) {
		for _, node := range camp.nodes {
			if name := fmt.Sprint("node ", node.Ordinal); node.Ready {
				g.node(nodeID(node.Ordinal), campFills[i%len(campFills)], name, fmt.Sprint("height ", node.Height), shortHash(node.BestBlockHash))
			} else {
				g.node(nodeID(node.Ordinal), fillBad, name, camp.title)
			}
		}
	}
	drawn := map[[2]int32]bool{}
	for _, node := range network.Status.Nodes {
		for _, peer := range node.LinkedTo {
			if link := [2]int32{min(node.Ordinal, int32(peer)), max(node.Ordinal, int32(peer))}; !drawn[link] {
				drawn[link] = true
				g.edge(nodeID(link[0]), nodeID(link[1]), "dir=none")
			}
		}
	}
}

func fill(good bool) string {
	if good {
		return fillGood
	}
	return fillBad
}
