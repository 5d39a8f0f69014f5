package main

import (
	_ "github.com/spf13/cobra"
	_ "golang.org/x/term"
	_ "k8s.io/cli-runtime/pkg/genericclioptions"
	_ "k8s.io/client-go/tools/remotecommand"
	_ "sigs.k8s.io/controller-runtime/pkg/client"
	_ "windlass.dev/apis/database/v1"
	_ "windlass.dev/operators/kit/reach"
	_ "windlass.dev/operators/kit/testenv"
)

func main() {}
