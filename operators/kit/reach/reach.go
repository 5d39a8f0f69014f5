// Package reach gives an operator an address for a pod's port, from inside the cluster or outside.
package reach

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"

	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
)

// Port is one port of one pod.
type Port struct {
	Namespace, Pod, IP string
	Number             int
}

// Opener returns a host:port that leads to the port until release is called. ctx bounds only the opening.
// After a failed connection, release the address and open another.
type Opener func(ctx context.Context, port Port) (address string, release func(), err error)

// New returns Forwarded if forward is set, else Direct.
func New(cluster *rest.Config, forward bool) Opener {
	if forward {
		return Forwarded(cluster)
	}
	return Direct
}

// Direct uses the pod's own address.
func Direct(_ context.Context, port Port) (string, func(), error) {
	return net.JoinHostPort(port.IP, strconv.Itoa(port.Number)), func() {}, nil
}

// Forwarded opens a loopback port that the API server forwards to the pod.
func Forwarded(cluster *rest.Config) Opener {
	return func(ctx context.Context, port Port) (string, func(), error) {
		lifetime, release := context.WithCancel(context.WithoutCancel(ctx))
		address, err := forward(ctx, lifetime, cluster, port)
		if err != nil {
			release()
			return "", nil, fmt.Errorf("forwarding a port to pod %s: %w", port.Pod, err)
		}
		return address, release, nil
	}
}

func forward(ctx, lifetime context.Context, cluster *rest.Config, port Port) (string, error) {
	core, err := corev1client.NewForConfig(cluster)
	if err != nil {
		return "", err
	}
	transport, upgrader, err := spdy.RoundTripperFor(cluster)
	if err != nil {
		return "", err
	}
	url := core.RESTClient().Post().Namespace(port.Namespace).Resource("pods").Name(port.Pod).SubResource("portforward").URL()
	dialer := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, url)
	ready, ended := make(chan struct{}), make(chan error, 1)
	forwarder, err := portforward.NewOnAddressesForStreamingWithContext(lifetime, dialer,
		[]string{"127.0.0.1"}, []string{"0:" + strconv.Itoa(port.Number)}, ready, io.Discard, io.Discard)
	if err != nil {
		return "", err
	}
	go func() { ended <- forwarder.ForwardPorts() }()
	select {
	case err := <-ended:
		return "", err
	case <-ctx.Done():
		return "", ctx.Err()
	case <-ready:
	}
	ports, err := forwarder.GetPorts()
	if err != nil {
		return "", err
	}
	return net.JoinHostPort("127.0.0.1", strconv.Itoa(int(ports[0].Local))), nil
}
