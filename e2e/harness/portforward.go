package harness

import (
	"fmt"
	"io"
	"net/http"

	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
)

// PortForward returns a loopback host:port that leads to a pod's port until the step ends.
func (s *Scope) PortForward(pod string, port int) string {
	s.Helper()
	transport, upgrader, err := spdy.RoundTripperFor(s.Config)
	s.Must(err)
	url := s.Clientset.CoreV1().RESTClient().Post().
		Namespace(s.Namespace).Resource("pods").Name(pod).SubResource("portforward").URL()
	dialer := spdy.NewDialer(upgrader, &http.Client{Transport: transport}, http.MethodPost, url)

	ready := make(chan struct{})
	forwarder, err := portforward.NewOnAddresses(dialer, []string{"127.0.0.1"}, []string{fmt.Sprintf("0:%d", port)},
		s.Context().Done(), ready, io.Discard, io.Discard)
	s.Must(err)
	ended := make(chan error, 1)
	go func() { ended <- forwarder.ForwardPorts() }()
	select {
	case err := <-ended:
		s.Fatalf("forwarding to %s:%d: %v", pod, port, err)
	case <-ready:
	}
	ports, err := forwarder.GetPorts()
	s.Must(err)
	return fmt.Sprintf("127.0.0.1:%d", ports[0].Local)
}
