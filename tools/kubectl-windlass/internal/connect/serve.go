package connect

import (
	"context"
	"io"
	"net"
)

// Listen opens a port that only this machine can reach. Port 0 is any free one.
func Listen(port uint16) (*net.TCPListener, error) {
	return net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: int(port)})
}

// Serve passes each connection on to the target, until the listener is closed or ctx ends. One that fails ends no other.
func (t *Target) Serve(ctx context.Context, listener *net.TCPListener, warn func(error)) error {
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	for {
		local, err := listener.AcceptTCP()
		if ctx.Err() != nil {
			return nil // The listener was closed on purpose.
		} else if err != nil {
			return err
		}
		go func() {
			defer local.Close()
			remote, err := t.Dial(ctx)
			if err != nil {
				warn(err)
				return
			}
			defer remote.Close()
			go func() {
				_, _ = io.Copy(remote, local)
				_ = remote.CloseWrite()
			}()
			_, _ = io.Copy(local, remote)
		}()
	}
}
