package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"windlass.dev/tools/kubectl-windlass/internal/kinds"
	"windlass.dev/tools/kubectl-windlass/internal/status"
)

func TestParseGroups(t *testing.T) {
	for args, want := range map[string]string{
		"0,1;2-5":         "0,1 | 2-5",
		"3":               "3 | 0-2,4,5",
		"1, 0;5 - 3":      "0,1 | 3-5 | 2",
		"0-2 | 3,4":       "0-2 | 3,4 | 5",
		"0-5":             "that leaves all nodes in one group; name fewer, or give two groups",
		"0,1;1":           "node 1 is named twice",
		"6":               "there is no node 6; they are numbered from 0 to 5",
		"0,,1":            `"0,,1" is no group of nodes; write one as in 0,1 or 2-5`,
		"0-9999999999999": `"0-9999999999999" is no group of nodes; write one as in 0,1 or 2-5`,
	} {
		groups, err := parseGroups(strings.Split(args, ";"), 6)
		got := status.Groups(groups)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", args, got, want)
		}
	}
}

func TestSplitArguments(t *testing.T) {
	for args, want := range map[string]string{
		"net 3":        "net [3] <nil>",
		"BtcNet net 3": "net [3] <nil>",
		"btcnet/NET 3": "net [3] <nil>",
		"btcnet 3":     "btcnet [3] <nil>",
		"net":          ` [] an argument is missing after "net"`,
		"net 3 4":      ` [] the argument "4" is one too many`,
	} {
		name, rest, err := arity{1, 1}.split(strings.Fields(args), kinds.BitcoinNetwork)
		if got := fmt.Sprintf("%s %v %v", name, rest, err); got != want {
			t.Errorf("%s: got %q, want %q", args, got, want)
		}
	}
}

func TestRPCParameters(t *testing.T) {
	digits := strings.Repeat("1", hashLength)
	got, err := json.Marshal(rpcParameters([]string{"1", "true", `["a"]`, `"2"`, "00ab", "", digits}))
	if want := `[1,true,["a"],"2","00ab","","` + digits + `"]`; err != nil || string(got) != want {
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
}
