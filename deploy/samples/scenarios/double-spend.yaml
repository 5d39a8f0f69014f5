apiVersion: bitcoin.windlass.dev/v1
kind: BitcoinScenario
metadata: {name: double-spend}
spec:
  network: my-network
  steps:
    - name: deposit
      pay: {address: bcrt1qw508d6qejxtdg4y5r3zarvary0c5xw7kygt080, amount: "0.25", confirmations: 2}
    - wait: {duration: 5s}
    - reorg: {depth: 2, doubleSpend: deposit}
    - expect: {converged: true, payment: deposit, confirmations: 0}
