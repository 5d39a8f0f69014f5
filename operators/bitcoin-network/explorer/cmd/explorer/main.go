package main

import (
	_ "k8s.io/apiserver/pkg/server"
	_ "k8s.io/apiserver/pkg/server/options"
	_ "windlass.dev/apis/bitcoin/v1"
	_ "windlass.dev/operators/bitcoin-network/internal/rpc"
	_ "windlass.dev/operators/kit/serving"
	_ "windlass.dev/operators/kit/testenv"
)

func main() {}
