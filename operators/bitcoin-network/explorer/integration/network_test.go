package integration

import (
	"bytes"
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/btcsuite/btcd/btcutil/v2"
	"github.com/btcsuite/btcd/txscript/v2"
	"github.com/btcsuite/btcd/wire/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/agent"
	"windlass.dev/operators/bitcoin-network/internal/daemon"
	"windlass.dev/operators/bitcoin-network/internal/regtest"
	"windlass.dev/operators/bitcoin-network/internal/rpc"
	"windlass.dev/operators/kit/pki"
	"windlass.dev/operators/kit/testenv"
)

const payee = "bcrt1qw508d6qejxtdg4y5r3zarvary0c5xw7kygt080"

// network has real nodes, but no operator and no links: the test gives each node its blocks, and writes the status.
type network struct {
	*fixture
	object  *bitcoinv1.BitcoinNetwork
	secret  *corev1.Secret
	nodes   []*node
	wif     string
	faucet  string
	founded time.Time
	// mined counts blocks, so that no two are alike.
	mined int64
}

type node struct {
	rpc.Endpoint
	stop context.CancelFunc
	// requests counts those of the explorer. From the number hangAt on, they get no answer.
	requests, hangAt atomic.Int64
}

func (f *fixture) newNetwork(name string, nodes int) *network {
	n := &network{fixture: f, founded: time.Now().Add(-3 * time.Hour).Truncate(time.Second)}
	n.object = &bitcoinv1.BitcoinNetwork{ObjectMeta: metav1.ObjectMeta{Namespace: f.namespace, Name: name}, Spec: bitcoinv1.BitcoinNetworkSpec{Nodes: int32(nodes)}}
	testenv.Must(f.T, cluster.Create(f.Context(), n.object))
	authority, err := pki.EnsureAuthority(pki.Pair{}, name, time.Now())
	testenv.Must(f.T, err)
	n.wif, n.faucet, err = regtest.FaucetKey(string(n.object.UID))
	testenv.Must(f.T, err)
	n.secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: f.namespace, Name: n.object.Names().RPC()}, Data: map[string][]byte{
		rpc.UserKey: []byte("alice"), rpc.PasswordKey: []byte("open sesame"), rpc.AuthorityKey: authority.Cert, "tls.crt": authority.Cert, "tls.key": authority.Key,
	}}
	testenv.Must(f.T, controllerutil.SetControllerReference(n.object, n.secret, cluster.Scheme()))
	testenv.Must(f.T, cluster.Create(f.Context(), n.secret))
	for ordinal := range nodes {
		n.nodes = append(n.nodes, n.startNode(ordinal))
	}
	for _, node := range n.nodes {
		testenv.Eventually(f.T, func() error { return node.Knock(f.Context()) })
	}
	n.report()
	return n
}

func (n *network) startNode(ordinal int) *node {
	config := agent.Config{
		Implementation: "btcd", FoundedAt: n.founded, RPCAddress: testenv.FreeAddress(), SecretsDir: n.TempDir(), Hosts: []string{"127.0.0.1"},
		Daemon: daemon.Config{
			Program: filepath.Join(folder, "btcd"), Arguments: []string{"--debuglevel=critical"}, DataDir: n.TempDir(), Identity: "test", MiningAddress: n.faucet,
			RPCAddress: testenv.FreeAddress(), P2PAddress: testenv.FreeAddress(), ZMQBlockAddress: testenv.FreeAddress(), ZMQTxAddress: testenv.FreeAddress(),
		},
	}
	if ordinal == 1 && bitcoind != "" {
		config.Implementation, config.Daemon.Program, config.Daemon.Arguments = "core", bitcoind, nil
	}
	for name, content := range n.secret.Data {
		testenv.Must(n.T, os.WriteFile(filepath.Join(config.SecretsDir, name), content, 0o600))
	}
	ctx, cancel := context.WithCancel(n.Context())
	ended := make(chan error, 1)
	go func() { ended <- agent.Run(ctx, config) }()
	n.Cleanup(func() { testenv.Must(n.T, <-ended) })

	started := &node{Endpoint: rpc.Endpoint{Address: config.RPCAddress, Credentials: rpc.CredentialsIn(n.secret.Data)}}
	port, err := net.Listen("tcp", testenv.FreeAddress())
	testenv.Must(n.T, err)
	started.stop = func() { cancel(); _ = port.Close() }
	n.Cleanup(started.stop)
	go started.relay(port)
	n.running.nodes.Store(n.namespace+"/"+n.object.Names().Node(ordinal), port.Addr().String())
	return started
}

// relay stands between the explorer and the node. Each request has a connection of its own.
func (n *node) relay(port net.Listener) {
	for {
		caller, err := port.Accept()
		if err != nil {
			return
		}
		go func() {
			defer caller.Close()
			first := make([]byte, 1)
			if _, err := caller.Read(first); err != nil {
				return // A knock.
			}
			if number, hangAt := n.requests.Add(1), n.hangAt.Load(); hangAt > 0 && number >= hangAt {
				_, _ = io.Copy(io.Discard, caller)
			} else if callee, err := net.Dial("tcp", n.Address); err == nil {
				defer callee.Close()
				go func() { _, _ = io.Copy(caller, callee) }()
				_, _ = io.Copy(callee, io.MultiReader(bytes.NewReader(first), caller))
			}
		}()
	}
}

// report writes the status that the operator would.
func (n *network) report() {
	status := bitcoinv1.BitcoinNetworkStatus{}
	for ordinal, node := range n.nodes {
		tip, err := node.BestTip(n.Context())
		testenv.Must(n.T, err)
		status.Nodes = append(status.Nodes, bitcoinv1.NodeStatus{
			Ordinal: int32(ordinal), Ready: true, IP: "127.0.0.1", NodeName: n.object.Names().Node(ordinal), Height: tip.Height, BestBlockHash: tip.Hash.String(),
		})
		if !slices.ContainsFunc(status.Tips, func(known bitcoinv1.Tip) bool { return known.Hash == tip.Hash.String() }) {
			status.Tips = append(status.Tips, bitcoinv1.Tip{Hash: tip.Hash.String(), Height: tip.Height, Nodes: bitcoinv1.NodeSet{bitcoinv1.Ordinal(ordinal)}})
		}
	}
	slices.SortStableFunc(status.Tips, func(a, b bitcoinv1.Tip) int { return int(b.Height - a.Height) })
	status.Height, status.BestBlockHash = status.Tips[0].Height, status.Tips[0].Hash
	n.object.Status = status
	testenv.Must(n.T, cluster.Status().Update(n.Context(), n.object))
}

func (n *network) block(ordinal int, height int32) *wire.MsgBlock {
	blocks, err := n.nodes[ordinal].Blocks(n.Context(), height, height)
	testenv.Must(n.T, err)
	return blocks[0]
}

// mine gives a node blocks on top of a height. The first holds the transactions.
func (n *network) mine(ordinal int, onto int32, count int, transactions ...*wire.MsgTx) (blocks []*wire.MsgBlock) {
	template := regtest.Template{Parent: n.block(ordinal, onto).BlockHash(), Height: onto, PayTo: n.script(n.faucet), Transactions: transactions}
	for range count {
		n.mined++
		template.Height, template.Time = template.Height+1, n.founded.Add(time.Duration(n.mined)*time.Second)
		blocks = append(blocks, template.Solve())
		template.Parent, template.Transactions = blocks[len(blocks)-1].BlockHash(), nil
	}
	testenv.Must(n.T, n.nodes[ordinal].Submit(n.Context(), blocks))
	if tip, err := n.nodes[ordinal].BestTip(n.Context()); err != nil || tip.Hash != template.Parent {
		n.Fatalf("node %d is at %+v (%v), not at the new block %d", ordinal, tip, err, template.Height)
	}
	return blocks
}

const fee = 2500

// payment sends the reward of an early block to the payee, less the fee.
func (n *network) payment(height int32) *wire.MsgTx {
	coinbase, tx := n.block(0, height).Transactions[0], wire.NewMsgTx(2)
	coin := coinbase.TxOut[0]
	tx.AddTxIn(wire.NewTxIn(&wire.OutPoint{Hash: coinbase.TxHash()}, nil, nil))
	tx.AddTxOut(wire.NewTxOut(coin.Value-fee, n.script(payee)))
	key, err := btcutil.DecodeWIF(n.wif)
	testenv.Must(n.T, err)
	hashes := txscript.NewTxSigHashes(tx, txscript.NewCannedPrevOutputFetcher(coin.PkScript, coin.Value))
	tx.TxIn[0].Witness, err = txscript.WitnessSignature(tx, hashes, 0, coin.Value, coin.PkScript, txscript.SigHashAll, key.PrivKey, true)
	testenv.Must(n.T, err)
	return tx
}

func (n *network) script(address string) []byte {
	script, err := regtest.PayTo(address)
	testenv.Must(n.T, err)
	return script
}
