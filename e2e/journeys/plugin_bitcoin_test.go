package journeys

import (
	"encoding/json"
	"os/exec"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/e2e/harness"
)

const pluginPayee = "bcrt1qw508d6qejxtdg4y5r3zarvary0c5xw7kygt080"

func (j *pluginJourney) mineAndPay(s *harness.Scope) {
	s.WaitReady(&bitcoinv1.BitcoinNetwork{}, "net")
	mined := j.Plugin(s, "btc", "mine", "net", "2", "--node=1")
	expectInOutput(s, mined, "height 202", j.Plugin(s, "btc", "rpc", "BtcNet/net", "getbestblockhash", "--node=2"))

	var paid struct {
		Status bitcoinv1.BitcoinScenarioStatus
	}
	s.Must(json.Unmarshal([]byte(j.Plugin(s, "btc", "pay", "net", pluginPayee, "1500", "sat", "--confirmations=1", "-o", "json")), &paid))
	expectInOutput(s, j.Plugin(s, "btc", "rpc", "net", "getrawtransaction", paid.Status.Steps[0].TxID, "1"), pluginPayee, `"value": 0.000015`, `"confirmations": 1`)
	j.expectExit(s, 64, "address", "btc", "pay", "net", "1BoatSLRHtKNngkdXEeobR76b53LETtpyT", "1")
	j.expectExit(s, 1, "code -32601", "btc", "rpc", "net", "nosuchmethod")

	replaced := j.Plugin(s, "btc", "rpc", "net", "getblockhash", "203")
	expectInOutput(s, j.Plugin(s, "btc", "reorg", "net", "2"), "height 204")
	if j.Plugin(s, "btc", "rpc", "net", "getblockhash", "203") == replaced {
		s.Fatal("block 203 was not replaced")
	}
}

func (j *pluginJourney) forkAndHeal(s *harness.Scope) {
	pictures, stop := j.Stream(s, "status", "btcnet", "net", "--watch")
	awaitTips := func(count int, height int32) {
		s.Helper()
		for {
			var picture struct {
				Items []struct {
					Status bitcoinv1.BitcoinNetworkStatus
				}
			}
			s.Must(pictures.Decode(&picture))
			if status := picture.Items[0].Status; len(status.Tips) == count && status.Height == height && status.Tips[count-1].Height > 204 {
				return
			}
		}
	}
	expectInOutput(s, j.Plugin(s, "btc", "partition", "net", "2"), "0,1 | 2")
	j.Plugin(s, "btc", "mine", "net")
	j.Plugin(s, "btc", "mine", "net", "3", "--node=2")
	awaitTips(2, 207)
	j.awaitStatus(s, "net", "at height 207, the best", "at height 205, 2 blocks lower", "holds the partition")
	if graph := j.Try(s, "", "windlass", "status", "net", "-o", "dot").Stdout; strings.Count(graph, "dir=none") != 1 {
		s.Fatalf("the graph should have the link 0-1 only:\n%s", graph)
	}
	j.Plugin(s, "btc", "heal", "net")
	awaitTips(1, 207)
	stop()

	var left bitcoinv1.BitcoinScenarioList
	var network bitcoinv1.BitcoinNetwork
	s.Must(s.Client.List(s.Context(), &left, client.InNamespace(s.Namespace)))
	if s.Get(&network, "net"); len(left.Items) > 0 || network.Generation != 1 {
		s.Fatalf("%d scenarios are left, and the network's spec is of generation %d", len(left.Items), network.Generation)
	}
}

// connection is what connect prints.
type connection struct{ URL, Password, PasswordFile, Example string }

func (j *pluginJourney) connectToNode(s *harness.Scope) {
	output, stop := j.Stream(s, "connect", "net", "--node=1")
	defer stop()
	var settings connection
	s.Must(output.Decode(&settings))
	answer, err := exec.Command("sh", "-c", settings.Example+" --noproxy localhost --ipv4").Output()
	s.Must(err)
	expectInOutput(s, string(answer), `"result":207`)
}
