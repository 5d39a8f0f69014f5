package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/btcsuite/btcd/txscript/v2"
	"github.com/btcsuite/btcd/wire/v2"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/faucet"
	"windlass.dev/operators/bitcoin-network/internal/regtest"
	"windlass.dev/operators/bitcoin-network/internal/topology"
	"windlass.dev/operators/kit/outcome"
)

const defaultFeeRate, defaultLoadAmount = "2", "0.0001"

// noStep stands for a step that is not referred to.
const noStep = -1

// action is a step whose input has been read.
type action struct {
	name string
	do   func(context.Context, *run) error
}

// compiler reads a script, and collects all that is wrong with it.
type compiler struct {
	steps []bitcoinv1.Step
	nodes int32
	// number and name are those of the step being read.
	number   int
	name     string
	problems []string
}

// compile checks the whole script before any step runs. It does not fault the steps that have started, since the
// network may have been scaled since.
func compile(steps []bitcoinv1.Step, started int, nodes int32) ([]action, error) {
	c := &compiler{steps: steps, nodes: nodes}
	var actions []action
	for c.number = range steps {
		do := c.step(steps[c.number])
		actions = append(actions, action{name: c.name, do: do})
		if name := steps[c.number].Name; name != "" && c.named(name) < c.number {
			c.problems = append(c.problems, fmt.Sprintf("steps[%d].name: an earlier step is named %q too", c.number, name))
		}
		if c.number < started {
			c.problems = nil
		}
	}
	if len(c.problems) > 0 {
		return nil, outcome.Stall(bitcoinv1.ReasonInvalidStep, "%s", strings.Join(c.problems, ". "))
	}
	return actions, nil
}

func (c *compiler) step(step bitcoinv1.Step) func(context.Context, *run) error {
	switch {
	case step.Mine != nil:
		c.name = "mine"
		return mine{node: c.node(step.Mine.Node), blocks: step.Mine.Blocks, payTo: c.optionalAddress(step.Mine.Address)}.do
	case step.Pay != nil:
		c.name = "pay"
		return pay{sending: c.sending(step.Pay.Sending), output: c.output(c.address(step.Pay.Address), step.Pay.Amount)}.do
	case step.Load != nil:
		c.name = "load"
		output := c.output(c.optionalAddress(step.Load.Address), cmp.Or(step.Load.Amount, defaultLoadAmount))
		c.check("transactions", faucet.CheckLoad(int(step.Load.Transactions), output))
		return load{sending: c.sending(step.Load.Sending), output: output, count: int(step.Load.Transactions), perSecond: int(step.Load.Rate)}.do
	case step.Partition != nil:
		c.name = "partition"
		c.check("groups", topology.CheckGroups(step.Partition.Groups, c.nodes))
		return partition{groups: step.Partition.Groups}.do
	case step.Heal != nil:
		c.name = "heal"
		return heal
	case step.Reorg != nil:
		c.name = "reorg"
		return reorg{
			node: c.node(step.Reorg.Node), depth: step.Reorg.Depth,
			drop: c.payment("drop", step.Reorg.Drop), doubleSpend: c.payment("doubleSpend", step.Reorg.DoubleSpend),
		}.do
	case step.Wait != nil:
		c.name = "wait"
		return wait{length: step.Wait.Duration.Length()}.do
	}
	c.name = "expect" // The schema admits no other.
	return c.expect(step.Expect).do
}

func (c *compiler) expect(step *bitcoinv1.ExpectStep) expect {
	if step.Node != nil {
		c.node(*step.Node)
	}
	payment := c.payment("payment", step.Payment)
	if step.Confirmations != nil && step.Payment == "" {
		for number, earlier := range c.steps[:c.number] {
			if earlier.Pay != nil {
				payment = number
			}
		}
		if payment == noStep {
			c.check("confirmations", errors.New("no pay step comes before this one"))
		}
	}
	return expect{ExpectStep: step, payment: payment}
}

func (c *compiler) check(field string, err error) bool {
	if err != nil {
		c.problems = append(c.problems, fmt.Sprintf("%s.%s: %v", describe(c.number, c.name), field, err))
	}
	return err == nil
}

func (c *compiler) node(ordinal bitcoinv1.Ordinal) bitcoinv1.Ordinal {
	c.check("node", topology.CheckNode(ordinal, c.nodes))
	return ordinal
}

func (c *compiler) address(text string) []byte {
	script, err := regtest.PayTo(text)
	c.check("address", err)
	return script
}

// optionalAddress returns nil for the faucet.
func (c *compiler) optionalAddress(text string) []byte {
	if text == "" {
		return nil
	}
	return c.address(text)
}

func (c *compiler) output(script []byte, amount bitcoinv1.Decimal) *wire.TxOut {
	value, err := faucet.ParseAmount(string(amount))
	if c.check("amount", err) {
		likeFaucet := append([]byte{txscript.OP_0, txscript.OP_DATA_20}, make([]byte, 20)...)
		c.check("amount", faucet.CheckDust(wire.NewTxOut(value, orElse(script, likeFaucet))))
	}
	return wire.NewTxOut(value, script)
}

func (c *compiler) sending(step bitcoinv1.Sending) sending {
	rate, err := faucet.ParseFeeRate(string(cmp.Or(step.FeeRate, defaultFeeRate)))
	c.check("feeRate", err)
	return sending{node: c.node(step.Node), rate: rate, confirmations: step.Confirmations}
}

func (c *compiler) named(name bitcoinv1.StepName) int {
	return slices.IndexFunc(c.steps, func(step bitcoinv1.Step) bool { return step.Name == name })
}

// payment returns the number of the pay step of a name.
func (c *compiler) payment(field string, name bitcoinv1.StepName) int {
	if name == "" {
		return noStep
	}
	number := c.named(name)
	if number < 0 || number >= c.number || c.steps[number].Pay == nil {
		c.check(field, fmt.Errorf("no earlier pay step is named %q", name))
	}
	return number
}

func orElse(script, fallback []byte) []byte {
	if script == nil {
		return fallback
	}
	return script
}
