package cluster

import (
	"context"
	"errors"
	"net"
	"net/http"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"
	utilexec "k8s.io/client-go/util/exec"

	"windlass.dev/operators/kit/reach"
	"windlass.dev/tools/kubectl-windlass/internal/exit"
)

// Exec runs a command in a pod. If the command fails, the error is its exit.Code.
func (c *Cluster) Exec(ctx context.Context, pod, container string, command []string, streams remotecommand.StreamOptions) error {
	options := &corev1.PodExecOptions{
		Container: container, Command: command, TTY: streams.Tty, Stdin: streams.Stdin != nil, Stdout: true, Stderr: streams.Stderr != nil,
	}
	request := c.Clientset.CoreV1().RESTClient().Post().Namespace(c.Namespace).Resource("pods").Name(pod).SubResource("exec")
	executor, err := remotecommand.NewSPDYExecutor(c.config, http.MethodPost, request.VersionedParams(options, scheme.ParameterCodec).URL())
	if err != nil {
		return err
	}
	err = executor.StreamWithContext(ctx, streams)
	if ended, ok := errors.AsType[utilexec.CodeExitError](err); ok {
		return exit.Code(ended.Code)
	}
	return c.explainStream(ctx, err, pod, "exec")
}

// Dial connects to a pod's port through a forward of its own, so a connection that breaks takes no other with it.
func (c *Cluster) Dial(ctx context.Context, pod string, port int) (*Connection, error) {
	address, release, err := reach.Forwarded(c.config)(ctx, reach.Port{Namespace: c.Namespace, Pod: pod, Number: port})
	if err != nil {
		return nil, c.explainStream(ctx, err, pod, "portforward")
	}
	connection, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		release()
		return nil, err
	}
	return &Connection{connection.(*net.TCPConn), release}, nil
}

// Connection leads to a pod's port.
type Connection struct {
	*net.TCPConn
	release func()
}

// Close ends the forward too.
func (c *Connection) Close() error {
	defer c.release()
	return c.TCPConn.Close()
}

// explainStream finds out whether a stream was forbidden, since client-go reports that as mere text.
func (c *Cluster) explainStream(ctx context.Context, err error, pod, subresource string) error {
	if err == nil {
		return nil
	}
	review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
		ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: c.Namespace, Verb: "create", Resource: "pods", Subresource: subresource, Name: pod},
	}}
	if c.Create(ctx, review) == nil && !review.Status.Allowed {
		return exit.Forbidden.Errorf("you may not create pods/%s for pod %s %s", subresource, pod, c.Where())
	}
	return err
}
